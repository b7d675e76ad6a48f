"""A Loop of 7 turns, and a head.

Run it with the path to write: python onnx_loop.py model.onnx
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


steps = [node("Identity", "go", "again"), node("MatMul", "state m", "next")]
flags = [value("turn", [], T.INT64), value("go", [], T.BOOL)]
body = h.make_graph(
    steps, "body", [*flags, value("state", [1, 16])], [value("again", [], T.BOOL), value("next", [1, 16])]
)
nodes = [node("Loop", "turns start x", "steps", body=body), node("MatMul", "steps out", "head")]
inputs, outputs = [value("x", [1, 16])], [value("head", [1, 3])]
weights = [const("turns", 7), const("start", True, "bool"), weight("m", 16, 16), weight("out", 16, 3)]
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
