"""Checking a model, and bringing it into the form that emx-onnx-cgen takes."""

import re
from collections.abc import Iterator, Mapping
from importlib import metadata, util
from typing import Any

import attrs
import onnx
import onnx.inliner

from hwprof import Graph, HwprofError, ModelError
from hwprof.graph import (
    describe,
    graphs,
    load_model,
    require_static_inputs,
    text,
    true_inputs,
    with_dimensions,
)
from hwprof_emx.buffers import Buffer, check_memory, to_buffer
from hwprof_emx.names import Names, anonymise, label
from hwprof_emx.shapes import declare_shapes

#: The probes are placed in its output as text, so the adapter fits one series.
_SERIES = "1.4."
#: It replaces these before it looks for kernels.
_EXPANDED = ("Constant", "If", "Scan", "SequenceMap")
#: It picks kernels by operator name alone, which would be wrong in anybody else's domain.
_DOMAINS = re.compile(r"|(ai\.onnx|com\.microsoft)[a-z.]*")


@attrs.frozen(kw_only=True)
class Network:
    """A model that is ready for code generation."""

    #: With static shapes, and none of the user's text.
    model: onnx.ModelProto
    names: Names
    #: The same nodes, in the user's names.
    graph: Graph
    inputs: tuple[Buffer, ...]
    outputs: tuple[Buffer, ...]


def prepare(source: Any, dimensions: Mapping[str, int] | None = None) -> Network:
    """Check a model in any form that `snapshot` takes, with sizes for its open `dimensions`."""
    model = with_dimensions(load_model(source), dimensions or {})
    require_static_inputs(model)
    _require_extra()
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    _check_supported(model)
    graph = model.graph
    _keep(graph.input, true_inputs(graph))
    _keep(model.opset_import, [o for o in model.opset_import if _DOMAINS.fullmatch(text(o.domain))])
    title, node_names = text(graph.name), [text(node.name) for node in graph.node]
    inputs = tuple(to_buffer(text(value.name), value) for value in graph.input)
    check_memory(sum(buffer.size_bytes for buffer in inputs))

    names = anonymise(model)
    known = declare_shapes(model, inputs, names)
    nodes = (
        attrs.evolve(
            node,
            name=name,
            inputs=tuple(names.originals[tensor] for tensor in node.inputs),
            outputs=tuple(names.originals[tensor] for tensor in node.outputs),
        )
        for name, node in zip(node_names, (describe(node, known) for node in graph.node), strict=True)
    )
    outputs = tuple(to_buffer(names.originals[value.name], value) for value in graph.output)
    return Network(model=model, names=names, graph=Graph(title, tuple(nodes)), inputs=inputs, outputs=outputs)


def _keep(field: Any, items: list[Any]) -> None:
    del field[:]
    field.extend(items)


def _require_extra() -> None:
    advice = "run `pip install 'hwprof[run]'`, in an environment without Deeploy"
    for module in ("emx_onnx_cgen", "onnxruntime"):
        if util.find_spec(module) is None:
            raise HwprofError(f"generating C needs {module.replace('_', '-')}: {advice}")
    if not (version := metadata.version("emx-onnx-cgen")).startswith(_SERIES):
        raise HwprofError(f"generating C needs emx-onnx-cgen {_SERIES}x, not {version}: {advice}")


def _check_supported(model: onnx.ModelProto) -> None:
    from emx_onnx_cgen.lowering import load_lowering_registry
    from emx_onnx_cgen.lowering.registry import get_lowering_registry

    load_lowering_registry()
    supported = {*get_lowering_registry(), *_EXPANDED}
    for position, node in enumerate(model.graph.node):
        for part in _with_bodies(node):
            if part.op_type not in supported or not _DOMAINS.fullmatch(text(part.domain)):
                operator = ".".join(text(name) for name in (part.domain, part.op_type) if name)
                raise ModelError(
                    f"{label(position, node)}: emx-onnx-cgen does not support the operator {operator}"
                )
    for graph in graphs(model.graph):
        if graph.sparse_initializer:
            raise ModelError("the model has sparse weights, which emx-onnx-cgen does not support")
        for weight in graph.initializer:
            if weight.data_type == onnx.TensorProto.STRING:
                raise ModelError(f"the weight {text(weight.name)!r} holds strings, which are not supported")


def _with_bodies(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    yield node
    for attribute in node.attribute:
        for graph in graphs(attribute.g):
            yield from graph.node
