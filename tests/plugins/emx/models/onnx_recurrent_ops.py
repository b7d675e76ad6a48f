"""An LSTM and a head.

Run it with the path to write: python onnx_recurrent_ops.py model.onnx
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


nodes = [node("LSTM", "x w r", "memory", hidden_size=16), node("MatMul", "memory m", "head")]
inputs, outputs = [value("x", [5, 1, 8])], [value("head", [5, 1, 1, 3])]
weights = [weight("w", 1, 64, 8), weight("r", 1, 64, 16), weight("m", 16, 3)]
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
