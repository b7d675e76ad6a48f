"""Reading ONNX models: shapes and operation counts. These names are public; importing them imports onnx."""

from hwprof.graph.dimensions import require_static_inputs, true_inputs, with_dimensions
from hwprof.graph.loading import graphs, load_model, text
from hwprof.graph.snapshot import Tensor, describe, tensors

__all__ = [
    "Tensor",
    "describe",
    "graphs",
    "load_model",
    "require_static_inputs",
    "tensors",
    "text",
    "true_inputs",
    "with_dimensions",
]
