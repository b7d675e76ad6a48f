"""Weights inside an If, one of which holds the bytes 2A 2F.

Run it with the path to write: python onnx_if_weights.py model.onnx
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


matrix = rng.normal(size=(8, 4)).astype("float32")
matrix[0, 0] = np.frombuffer(bytes([0x2A, 0x2F, 0x00, 0x3F]), "<f4")[0]  # 0.5007


def branch(name):
    stored = node("Constant", "", f"{name}_w", value=numpy_helper.from_array(matrix))
    return h.make_graph([stored, node("MatMul", f"x {name}_w", name)], name, [], [value(name, [1, 4])])


nodes = [node("If", "flag", "choice", then_branch=branch("yes"), else_branch=branch("no"))]
inputs, outputs, weights = [value("x", [1, 8]), value("flag", [], T.BOOL)], [value("choice", [1, 4])], []
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
