"""An If on a rate input. The counts are for rate=8000, the small branch.

Run it with the path to write: python onnx_if_branch.py model.onnx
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


def branch(name):
    steps = [node("MatMul", f"x {name}_a", f"{name}_hidden"), node("MatMul", f"{name}_hidden {name}_b", name)]
    return h.make_graph(steps, name, [], [value(name, [1, 4])])


nodes = [
    node("Equal", "rate usual", "is_usual"),
    node("If", "is_usual", "body", then_branch=branch("full"), else_branch=branch("lite")),
]
inputs, outputs = [value("x", [1, 64]), value("rate", [], T.INT64)], [value("body", [1, 4])]
weights = [
    weight("full_a", 64, 256),
    weight("full_b", 256, 4),
    weight("lite_a", 64, 2),
    weight("lite_b", 2, 4),
    const("usual", 16000),
]
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
