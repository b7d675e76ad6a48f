"""How much arithmetic an ONNX node stands for.

The counts describe the operator, not a kernel: a multiply-accumulate is two operations, padding counts
like data, and a bias or a rescaling that is part of a convolution or matrix product adds nothing.
"""

from collections.abc import Sequence
from math import prod

import onnx

#: None where any dimension is unknown.
Shape = tuple[int, ...] | None


def _each(count: int, names: str) -> dict[str, int]:
    return dict.fromkeys(names.split(), count)


_MOVES_DATA = _each(
    0,
    "Cast Concat Constant ConstantOfShape DepthToSpace Dropout Expand Flatten Gather Identity Pad Reshape "
    "Shape Size Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze",
)
_PER_OUTPUT = {
    **_each(1, "Abs Add Ceil Div Equal Erf Exp Floor Greater Less Log Mul Neg Pow Reciprocal Relu Round"),
    **_each(1, "Sigmoid Sqrt Sub Tanh Where QLinearAdd QLinearMul QLinearSigmoid"),
    **_each(2, "BatchNormalization Clip DequantizeLinear LeakyRelu PRelu QuantizeLinear"),
    **_each(3, "RequantShift"),  # multiply, add, shift
    **_each(5, "Softmax LogSoftmax QLinearSoftmax"),  # maximum, subtract, exponential, sum, divide
}
_PER_INPUT = _each(
    1,
    "ArgMax ArgMin GlobalAveragePool GlobalMaxPool QLinearGlobalAveragePool ReduceMax ReduceMean ReduceMin "
    "ReduceProd ReduceSum",
)
_POOLS = ("AveragePool", "MaxPool", "QLinearAveragePool")
_MATRIX_PRODUCTS = ("Gemm", "QGemm", "MatMul", "MatMulInteger", "QLinearMatMul")
#: The position of the weights among the inputs.
_CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "ConvTranspose": 1, "QLinearConv": 3}


def count_operations(node: onnx.NodeProto, inputs: Sequence[Shape], outputs: Sequence[Shape]) -> int | None:
    """Return the operations of one execution, or None if the operator or a needed shape is unknown."""
    op = node.op_type
    data, result = _at(inputs, 0), _at(outputs, 0)
    if op in _MOVES_DATA:
        return 0
    if op in _PER_OUTPUT:
        return _times(_PER_OUTPUT[op], result)
    if op in _PER_INPUT:
        return _times(_PER_INPUT[op], data)
    if op in ("Max", "Min", "Sum") and inputs:
        return _times(len(inputs) - 1, result)
    if op in _POOLS:
        window = next((tuple(a.ints) for a in node.attribute if a.name == "kernel_shape"), ())
        return _times(prod(window), result) if window and min(window) > 0 else None
    if op in _CONVOLUTIONS and (weights := _at(inputs, _CONVOLUTIONS[op])):
        # Each output meets one filter; in a transposed convolution, each input does.
        return _times(2 * prod(weights[1:]), data if op == "ConvTranspose" else result)
    if op in _MATRIX_PRODUCTS and data:
        transposed = len(data) > 1 and any(a.name == "transA" and a.i for a in node.attribute)
        return _times(2 * data[-2 if transposed else -1], result)
    return None


def _at(shapes: Sequence[Shape], position: int) -> Shape:
    return shapes[position] if position < len(shapes) else None


def _times(count: int, shape: Shape) -> int | None:
    return None if shape is None else count * prod(shape)
