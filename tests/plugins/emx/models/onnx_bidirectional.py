"""A bidirectional GRU.

Run it with the path to write: python onnx_bidirectional.py model.onnx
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


nodes = [node("GRU", "x w r", "both_ways", hidden_size=6, direction="bidirectional")]
inputs, outputs = [value("x", [7, 1, 4])], [value("both_ways", [7, 2, 1, 6])]
weights = [weight("w", 2, 18, 4), weight("r", 2, 18, 6)]
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
