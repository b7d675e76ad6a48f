"""Giving sizes to the dimensions that a model leaves open, such as the batch."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

import onnx

from hwprof.graph.loading import graphs, text
from hwprof.model.errors import ModelError, unknown

Dimension = onnx.TensorShapeProto.Dimension


def true_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Return the inputs that a caller must give. Old models list their weights as inputs too."""
    weights = {weight.name for weight in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def with_dimensions(model: onnx.ModelProto, sizes: Mapping[str, int]) -> onnx.ModelProto:
    """Return a copy with `sizes` for its open dimensions. One with no name is called `INPUT:AXIS`."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    found = list(_open_dimensions(result.graph))
    names = dict.fromkeys(name for name, _ in found)
    for name in sizes:
        if name not in names:
            raise unknown("dimension", name, names)
    for name, dimension in found:
        if name in sizes:
            dimension.dim_value = sizes[name]
    for graph in graphs(result.graph):
        for value in (*graph.input, *graph.output, *graph.value_info):
            for dimension in value.type.tensor_type.shape.dim:
                if dimension.dim_param in sizes:
                    dimension.dim_value = sizes[dimension.dim_param]
    return result


def sizes_of(model: onnx.ModelProto, shapes: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """Return the sizes of the open dimensions, given each input's shape. It may lack a leading axis of 1."""
    sizes: dict[str, int] = {}
    for value in true_inputs(model.graph):
        dimensions, shape = value.type.tensor_type.shape.dim, shapes[text(value.name)]
        shape = (1,) * (len(dimensions) > len(shape)) + tuple(shape)
        for axis, size in enumerate(shape[: len(dimensions)]):
            if name := _open_name(value, axis):
                sizes.setdefault(name, size)
    return sizes


def require_static_inputs(model: onnx.ModelProto) -> None:
    """Refuse a model whose inputs still have open dimensions, and say how to close them."""
    if names := dict.fromkeys(name for name, _ in _open_dimensions(model.graph)):
        flags = " ".join(f"--dim {shlex.quote(f'{name}=1')}" for name in names)
        raise ModelError(
            f"the model's inputs have symbolic dimensions ({', '.join(names)}); "
            f"give their sizes, as in {flags}"
        )


def _open_dimensions(graph: onnx.GraphProto) -> Iterator[tuple[str, Dimension]]:
    for value in true_inputs(graph):
        for axis, dimension in enumerate(value.type.tensor_type.shape.dim):
            if name := _open_name(value, axis):
                yield name, dimension


def _open_name(value: onnx.ValueInfoProto, axis: int) -> str | None:
    dimension = value.type.tensor_type.shape.dim[axis]
    if dimension.HasField("dim_value") and dimension.dim_value >= 0:
        return None
    return text(dimension.dim_param) or f"{text(value.name)}:{axis}"
