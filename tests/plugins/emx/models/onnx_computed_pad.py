"""PyTorch's export of F.pad, whose sizes are computed from constants.

Run it with the path to write: python onnx_computed_pad.py model.onnx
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
    node("ConstantOfShape", "missing", "zeros", value=const("zero", [0])),
    node("Concat", "given zeros", "all_pads", axis=0),
    node("Reshape", "all_pads pairs", "paired"),
    node("Slice", "paired last before_first axis last", "flipped"),
    node("Transpose", "flipped", "sides", perm=[1, 0]),
    node("Reshape", "sides last", "pads"),
    node("Pad", "x pads", "padded"),
    node("Conv", "padded k", "causal"),
    node("Relu", "causal", "active"),
]
inputs, outputs = [value("x", [1, 4, 10])], [value("active", [1, 6, 10])]
weights = [const("missing", [4]), const("given", [2, 0]), const("pairs", [-1, 2]), const("last", [-1])]
weights += [const("before_first", [1 - 2**63]), const("axis", [0]), weight("k", 6, 4, 3)]
graph = h.make_graph(nodes, "net", inputs, outputs, weights)
onnx.save(h.make_model(graph, opset_imports=[h.make_opsetid("", 13)], ir_version=8), sys.argv[1])
