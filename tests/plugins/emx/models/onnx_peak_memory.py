"""A skip connection. Expected is the peak of live float32 activations, with no weights and no reuse in place.

Live bytes: stem 32 + 64, widen 64 + 256, narrow 64 + 256 + 64, join 64 + 64 + 64. hwprof gives no peak.

Run it with the path to write: python onnx_peak_memory.py model.onnx
"""

import sys

import numpy as np
import onnx
from onnx import TensorProto as T
from onnx import helper as h
from onnx import numpy_helper

rng = np.random.default_rng(0)


def weight(name, *shape):
    return numpy_helper.from_array(rng.normal(size=shape).astype("float32"), name)


def const(name, values, kind="int64"):
    return numpy_helper.from_array(np.array(values, kind), name)


def value(name, shape, kind=T.FLOAT):
    return h.make_tensor_value_info(name, kind, shape)


def node(op, inputs, output, **attributes):
    return h.make_node(op, inputs.split(), [output], output, **attributes)


nodes = [
    node("MatMul", "x a", "stem"),
    node("MatMul", "stem b", "widen"),
    node("MatMul", "widen c", "narrow"),
    node("Add", "narrow stem", "join"),
]
inputs, outputs = [value("x", [1, 8])], [value("join", [1, 16])]
weights = [weight("a", 8, 16), weight("b", 16, 64), weight("c", 64, 16)]
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
