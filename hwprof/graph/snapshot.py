"""Taking a snapshot of a model: its nodes, with their shapes, operations and bytes."""

import contextlib
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import attrs
import onnx

from hwprof.graph.loading import load_model, text
from hwprof.graph.operations import Shape, count_operations
from hwprof.model import Graph, Node

#: Shape inference reads the values of small constants, such as the target of a Reshape.
_SMALL_ELEMENTS = 256

_TYPES = {number: name for name, number in onnx.TensorProto.DataType.items()}
#: numpy gives these a byte each, but ONNX packs them.
_PACKED_BITS = {"INT2": 2, "UINT2": 2, "INT4": 4, "UINT4": 4, "FLOAT4E2M1": 4}


@attrs.frozen
class Tensor:
    """What is known of one value in a graph. `element` is a TensorProto data type."""

    element: int = onnx.TensorProto.UNDEFINED
    shape: Shape = None

    @property
    def size_bytes(self) -> int | None:
        """The size in the element type that the model declares."""
        name = _TYPES.get(self.element, "UNDEFINED")
        if self.shape is None or name in ("UNDEFINED", "STRING"):
            return None
        bits = _PACKED_BITS.get(name) or 8 * onnx.helper.tensor_dtype_to_np_dtype(self.element).itemsize
        return (prod(self.shape) * bits + 7) // 8


def snapshot(graph: Any) -> Graph:
    """Describe a path, a ModelProto, a GraphProto or a graphsurgeon Graph, and leave it unmodified.

    Operators that ONNX does not define are fine: their shapes are those that the model declares.
    """
    model = load_model(graph)
    known = tensors(model)
    return Graph(text(model.graph.name), tuple(describe(node, known) for node in model.graph.node))


def tensors(model: onnx.ModelProto) -> dict[str, Tensor]:
    """Return the type and shape of each value that the model declares or that ONNX can infer."""
    outline = _without_weights(model)
    # Models for other compilers break ONNX's rules at will; what they declare still holds.
    with contextlib.suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
        outline = onnx.shape_inference.infer_shapes(outline, data_prop=True)
    graph = outline.graph
    known: dict[str, Tensor] = {}
    for value in (*graph.input, *graph.output, *graph.value_info):
        if known.get(value.name, Tensor()).shape is None:
            known[value.name] = _declared(value.type.tensor_type)
    return known | {weight.name: _stored(weight) for weight in model.graph.initializer}


def describe(node: onnx.NodeProto, known: Mapping[str, Tensor]) -> Node:
    """Return the record of one node, given the graph's `tensors`."""

    def shapes(names: Sequence[str]) -> list[Shape]:
        return [known.get(name, Tensor()).shape for name in names]

    def all_or_none(names: Sequence[str]) -> tuple[tuple[int, ...], ...]:
        found = tuple(shape for shape in shapes(names) if shape is not None)
        return found if len(found) == len(names) else ()

    # An empty name stands for an optional input or output that is left out.
    inputs, outputs = ([name for name in names if name] for names in (node.input, node.output))
    sizes = [known.get(name, Tensor()).size_bytes for name in {*inputs, *outputs}]
    return Node(
        name=text(node.name),
        op=text(node.op_type),
        inputs=tuple(map(text, inputs)),
        outputs=tuple(map(text, outputs)),
        input_shapes=all_or_none(inputs),
        output_shapes=all_or_none(outputs),
        operations=count_operations(node, shapes(node.input), shapes(node.output)),
        size_bytes=None if None in sizes else sum(size or 0 for size in sizes),
    )


def _without_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Copy a model for shape inference, which serialises it, with its weights turned into inputs."""
    graph = model.graph
    outline = onnx.ModelProto(
        ir_version=onnx.IR_VERSION, opset_import=model.opset_import, functions=model.functions
    )
    outline.graph.CopyFrom(graph)
    del outline.graph.initializer[:]
    declared = {value.name for value in graph.input}
    for weight in graph.initializer:
        if prod(weight.dims) <= _SMALL_ELEMENTS and weight.data_location != onnx.TensorProto.EXTERNAL:
            outline.graph.initializer.append(weight)
        elif weight.name not in declared:
            value = onnx.helper.make_tensor_value_info(text(weight.name), weight.data_type, weight.dims)
            outline.graph.input.append(value)
    # Inference gives up on the whole graph at a domain that is not imported.
    for domain in sorted(
        {text(node.domain) for node in graph.node} - {opset.domain for opset in model.opset_import}
    ):
        outline.opset_import.add(domain=domain, version=1 if domain else onnx.defs.onnx_opset_version())
    return outline


def _declared(kind: onnx.TypeProto.Tensor) -> Tensor:
    dims = tuple(dim.dim_value if dim.HasField("dim_value") else -1 for dim in kind.shape.dim)
    return Tensor(kind.elem_type, dims if kind.HasField("shape") and min(dims, default=0) >= 0 else None)


def _stored(weight: onnx.TensorProto) -> Tensor:
    return Tensor(weight.data_type, tuple(weight.dims) if min(weight.dims, default=0) >= 0 else None)
