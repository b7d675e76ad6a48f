"""How much arithmetic an ONNX node stands for.

The counts describe the operator, not a kernel: a multiply-accumulate is two operations, padding counts
like data, and a bias or a rescaling that is part of a convolution or matrix product adds nothing. Recurrent
layers and attention count their matrix products, and a transposed convolution those that reach its output.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import prod

import onnx

from hwprof.graph.loading import text
from hwprof.graph.products import PRODUCTS
from hwprof.graph.tensor import Shape, Tensor, attribute

#: A number of operations, or the reason that there is none.
Count = int | str


def _each(count: int, names: str) -> dict[str, int]:
    return dict.fromkeys(names.split(), count)


_MOVES_DATA = _each(
    0,
    "Cast Concat Constant ConstantOfShape DepthToSpace Dropout Expand Flatten Gather Identity Pad Reshape "
    "Shape Size Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze "
    "CastLike GatherElements GatherND QLinearConcat Range ReverseSequence Trilu",
)
_PER_OUTPUT = {
    **_each(1, "Abs Add Ceil Div Equal Erf Exp Floor Greater Less Log Mul Neg Pow Reciprocal Relu Round"),
    **_each(1, "Sigmoid Sqrt Sub Tanh Where QLinearAdd QLinearMul QLinearSigmoid"),
    **_each(1, "And Cos GreaterOrEqual LessOrEqual Mod Not Or Sign Sin Xor"),
    **_each(2, "QLinearLeakyRelu"),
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
_RECURRENT = ("GRU", "LSTM", "RNN", "DynamicQuantizeLSTM")
_OF_ALL_INPUTS = ("Max", "Min", "Sum")


def count(node: onnx.NodeProto, known: Mapping[str, Tensor]) -> Count:
    """Return the operations of one execution of a node that has no body."""
    op = text(node.op_type)
    inputs, outputs = (
        [known.get(name, Tensor()).shape for name in side] for side in (node.input, node.output)
    )
    operations = count_operations(node, inputs, outputs)
    if operations is None:
        if op in {*_PER_OUTPUT, *_PER_INPUT, *_POOLS, *_OF_ALL_INPUTS, *PRODUCTS}:
            return "a shape is not known, or does not fit the operator"
        return f"{op} has no agreed count"
    if op in _RECURRENT and any(node.input[4:5]) and (data := inputs[0]):
        if (lengths := known.get(node.input[4], Tensor()).value) is None:
            return "the data gives the lengths of its sequences"
        return operations // max(prod(data[:2]), 1) * int(lengths.sum())
    return operations


def total(counts: Iterable[Count]) -> Count:
    """Add counts up, or return the reason for the first that is missing."""
    operations = 0
    for each in counts:
        if isinstance(each, str):
            return each
        operations += each
    return operations


def count_operations(node: onnx.NodeProto, inputs: Sequence[Shape], outputs: Sequence[Shape]) -> int | None:
    """Return the operations for these shapes, or None if the operator or a needed shape is unknown."""
    op = node.op_type
    data, result = _at(inputs, 0), _at(outputs, 0)
    if op in _MOVES_DATA:
        return 0
    if op in _PER_OUTPUT:
        return _times(_PER_OUTPUT[op], result)
    if op in _PER_INPUT:
        return _times(_PER_INPUT[op], data)
    if op in _OF_ALL_INPUTS and inputs:
        return _times(len(inputs) - 1, result)
    try:
        if op in _POOLS:
            window = attribute(node, "kernel_shape")
            return _times(prod(window), result) if window and min(window) > 0 else None
        return 2 * PRODUCTS[op](node, inputs, result) if op in PRODUCTS else None
    except (ArithmeticError, LookupError, TypeError, ValueError):  # a shape that is None, or of another rank
        return None


def _at(shapes: Sequence[Shape], position: int) -> Shape:
    return shapes[position] if position < len(shapes) else None


def _times(count: int, shape: Shape) -> int | None:
    return None if shape is None else count * prod(shape)
