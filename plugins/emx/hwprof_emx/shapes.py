"""Declaring the type and shape of every tensor, as emx-onnx-cgen needs."""

from collections.abc import Sequence

import numpy as np
import onnx

from hwprof import ModelError
from hwprof.graph import Tensor, tensors
from hwprof_emx.buffers import Array, check_memory
from hwprof_emx.names import Names
from hwprof_emx.runtime import IR_VERSION, evaluate

#: Their output's size is a count of values, which two random inputs could agree on.
_SIZED_BY_DATA = ("Compress", "NonMaxSuppression", "NonZero", "Unique")


def forget_shapes(model: onnx.ModelProto) -> None:
    """Drop what the model declares beyond its inputs: it is often stale, and would size the arrays."""
    model.ir_version = IR_VERSION
    del model.graph.value_info[:]
    for value in model.graph.output:
        value.ClearField("type")


def declare_shapes(
    model: onnx.ModelProto, samples: Sequence[Sequence[Array]], names: Names
) -> dict[str, Tensor]:
    """Work out each tensor of an anonymised model, declare it there, and return them all.

    `samples` are two sets of inputs, for the shapes that only a run shows.
    """
    graph = model.graph
    known = tensors(model)
    check_memory(_total_bytes(known))
    produced = [(node, name) for node in graph.node for name in node.output if name]
    unknown = {name: node for node, name in produced if known.get(name, Tensor()).size_bytes is None}
    if unknown:
        first, second = _observe(model, list(unknown), samples, names)
        for name, node in unknown.items():
            if first.get(name) != second.get(name) or node.op_type in _SIZED_BY_DATA:
                raise ModelError(
                    names.explain(
                        f"the shape of {name} depends on the data; export the model up to this node"
                    )
                )
        known.update(first)
        check_memory(_total_bytes(known))

    del graph.value_info[:]
    outputs = {value.name for value in graph.output}
    graph.value_info.extend(onnx.ValueInfoProto(name=name) for _, name in produced if name not in outputs)
    for position in reversed(range(len(graph.value_info))):
        if known.get(graph.value_info[position].name, Tensor()).shape is None:  # a sequence
            del graph.value_info[position]
    for value in (*graph.value_info, *graph.output):
        if (tensor := known.get(value.name, Tensor())).shape is not None:
            value.type.CopyFrom(onnx.helper.make_tensor_type_proto(tensor.element, tensor.shape))
    # The shapes that a run showed can give constants, such as the Shape of one of them.
    return {**known, **tensors(model)} if unknown else known


def _total_bytes(known: dict[str, Tensor]) -> int:
    return sum(tensor.size_bytes or 0 for tensor in known.values())


def _observe(
    model: onnx.ModelProto, wanted: list[str], samples: Sequence[Sequence[Array]], names: Names
) -> list[dict[str, Tensor]]:
    """Run the model. ONNX cannot infer past many of onnxruntime's own operators."""
    try:
        results = evaluate(model, wanted, *samples)
    except ModelError as error:
        raise ModelError(names.explain(f"cannot work out the model's shapes: {error}")) from error
    return [
        {
            name: Tensor(onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in zip(wanted, arrays, strict=True)
            if isinstance(array, np.ndarray)
        }
        for arrays in results
    ]
