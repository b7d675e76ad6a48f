"""From whatever form a user has a model in to a ModelProto."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from hwprof.model.errors import ModelError

#: The most that protobuf can parse. Larger models keep their weights in separate files.
SIZE_LIMIT = 2 << 30


def load_model(source: Any) -> onnx.ModelProto:
    """Return the model at a path, or in a ModelProto, a GraphProto or a graphsurgeon Graph.

    A ModelProto is returned as it is, so copy the result before changing it.
    """
    surgeon = sys.modules.get("onnx_graphsurgeon")  # whoever holds one of its graphs has imported it
    if isinstance(source, str | os.PathLike):
        model = _read(Path(source))
    elif isinstance(source, onnx.ModelProto):
        model = source
    elif isinstance(source, onnx.GraphProto):
        model = onnx.helper.make_model(source)
    elif surgeon is not None and isinstance(source, surgeon.Graph):
        model = _export(surgeon, source)
    else:
        raise ModelError(
            "the graph must be a path, a ModelProto, a GraphProto or a graphsurgeon Graph, "
            f"not {type(source).__name__}"
        )
    if not model.graph.node:
        where = f"{source}: " if isinstance(source, str | os.PathLike) else ""
        raise ModelError(f"{where}the model has no nodes, so there is nothing to measure")
    return model


def text(name: str | bytes) -> str:
    """Return a name from a model. Protobuf hands over one that is not UTF-8 as bytes."""
    return name.decode("utf-8", "replace") if isinstance(name, bytes) else name


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """Yield `graph`, then the bodies of its If, Loop and Scan nodes at every depth."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for body in (attribute.g,) if attribute.HasField("g") else attribute.graphs:
                yield from graphs(body)


def _read(path: Path) -> onnx.ModelProto:
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise ModelError(f"{path} is larger than the {SIZE_LIMIT >> 30} GiB that an ONNX file can be")
        data = path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.HasField("graph"):
        raise ModelError(f"{path}: {_why_not_onnx(data)}")
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (OSError, TypeError, ValueError, onnx.checker.ValidationError) as error:
        raise ModelError(
            f"{path}: cannot load its external weights, which must lie in its folder: {error}"
        ) from error
    return model


def _why_not_onnx(data: bytes) -> str:
    if not data:
        return "the file is empty"
    if data.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, not the model; fetch the model with `git lfs pull`"
    if data[4:8] == b"TFL3":
        return "it is a TensorFlow Lite model; convert it to ONNX first"
    return "it is not an ONNX model, or it is damaged or truncated"


def _export(surgeon: Any, graph: Any) -> onnx.ModelProto:
    # Left to find the opsets itself, export_onnx stores them in the graph.
    opsets = graph.import_domains or [onnx.helper.make_opsetid("", graph.opset)]
    try:
        model: onnx.ModelProto = surgeon.export_onnx(graph, do_type_check=False, opset_imports=opsets)
    except Exception as error:
        raise ModelError(f"graphsurgeon cannot export the graph: {error}") from error
    return model
