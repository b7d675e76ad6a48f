"""A snapshot of the user's graph, without weights, that needs no onnx import."""

import attrs


@attrs.frozen(kw_only=True)
class Node:
    """One ONNX node. Shapes are empty, and counts None, where they are not known."""

    name: str
    op: str
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    input_shapes: tuple[tuple[int, ...], ...] = ()
    output_shapes: tuple[tuple[int, ...], ...] = ()
    operations: int | None = None
    size_bytes: int | None = None


@attrs.frozen
class Graph:
    """The nodes of a model, in file order."""

    name: str
    nodes: tuple[Node, ...]
