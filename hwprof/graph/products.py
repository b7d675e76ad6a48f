"""The multiply-accumulates of the operators that are made of them.

Each function raises an ordinary error, such as TypeError, if a shape that it needs is None or does not fit.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import onnx

from hwprof.graph.tensor import attribute

_Rule = Callable[[onnx.NodeProto, Any, Any], int]


def _convolution(weights: int) -> _Rule:
    def rule(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
        _, *one_filter = inputs[weights]
        return int(prod(one_filter) * prod(result))

    return rule


def _transposed_convolution(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
    (batch, channels, *sizes), (_, filters, *window) = inputs[:2]
    rank, mode = len(sizes), attribute(node, "auto_pad", b"NOTSET")
    strides, dilations = (attribute(node, name, [1] * rank) for name in ("strides", "dilations"))
    pads, extra = (attribute(node, name, [0] * rank) for name in ("pads", "output_padding"))
    products = batch * channels * filters
    for axis, (size, taps, length) in enumerate(zip(sizes, window, result[2:], strict=True)):
        stride, dilation, cropped = strides[axis], dilations[axis], pads[axis]
        if mode.startswith(b"SAME") or attribute(node, "output_shape"):
            excess = max(stride * (size - 1) + extra[axis] + (taps - 1) * dilation + 1 - length, 0)
            cropped = excess // 2 if mode == b"SAME_UPPER" else excess - excess // 2
        # A tap takes input i to the output i * stride + shift.
        shifts = (tap * dilation - cropped for tap in range(taps))
        spans = (min(size, -((shift - length) // stride)) - max(0, -(shift // stride)) for shift in shifts)
        products *= sum(max(span, 0) for span in spans)
    return int(products)


def _matrix_product(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
    transposed = len(inputs[0]) > 1 and attribute(node, "transA")
    return int(inputs[0][-2 if transposed else -1] * prod(result))


def _recurrent(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
    """Each step of each sequence meets every weight once, in every direction."""
    (steps, sequences, _), weights, recurrence = inputs[:3]
    return int(steps * sequences * (prod(weights) + prod(recurrence)))


def _einsum(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
    """With more than two operands, the work would depend on their order."""
    first, second = attribute(node, "equation").decode().replace(" ", "").partition("->")[0].split(",")
    sizes: dict[str | int, int] = {}
    for term, shape in zip((first, second), inputs, strict=True):
        before, _, after = term.partition("...")
        axes: list[str | int] = [*before, *range(len(before + after) - len(shape), 0), *after]
        for axis, size in zip(axes, shape, strict=True):
            sizes[axis] = size if sizes.get(axis, 1) == 1 else sizes[axis]
    return prod(sizes.values())


def _attention(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
    """Each element of the queries, and each of the result, meets one element for each key."""
    if node.domain == "com.microsoft":  # it projects its input first
        (batch, length, _), weights = inputs[:2]
        queries = attribute(node, "qkv_hidden_sizes", [weights[1] // 3])[0] * batch * length
        return int(
            batch * length * prod(weights) + (queries + prod(result)) * (length + _past(node, inputs, 4))
        )
    past = _past(node, inputs, 4)
    return int((prod(inputs[0]) + prod(result)) * (inputs[1][-2] + past))


def _multi_head_attention(node: onnx.NodeProto, inputs: Any, result: Any) -> int:
    (batch, length, width), keys = inputs[:2]
    if len(keys) > 4:
        raise ValueError("keys that are packed with their values")
    return int((batch * length * width + prod(result)) * (keys[-2] + _past(node, inputs, 6)))


def _past(node: onnx.NodeProto, inputs: Any, position: int) -> int:
    return int(inputs[position][-2]) if any(node.input[position : position + 1]) else 0


PRODUCTS: dict[str, _Rule] = {
    **dict.fromkeys(("Conv", "ConvInteger", "FusedConv"), _convolution(1)),
    "QLinearConv": _convolution(3),
    "ConvTranspose": _transposed_convolution,
    **dict.fromkeys(
        ("Gemm", "QGemm", "FusedGemm", "MatMul", "MatMulInteger", "QLinearMatMul"), _matrix_product
    ),
    **dict.fromkeys(("DynamicQuantizeMatMul", "MatMulIntegerToFloat", "MatMulNBits"), _matrix_product),
    **dict.fromkeys(("GRU", "LSTM", "RNN", "DynamicQuantizeLSTM"), _recurrent),
    "Einsum": _einsum,
    "Attention": _attention,
    "MultiHeadAttention": _multi_head_attention,
}
