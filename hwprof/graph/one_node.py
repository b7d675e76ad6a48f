"""A node's outputs from its inputs: their shapes and, where a graph computes a shape, their values."""

from collections.abc import Sequence
from math import prod

import numpy as np
import onnx

from hwprof.graph.tensor import SMALL_ELEMENTS, Tensor, attribute, constant, declared, stored

#: What exporters compute shapes with. None is random, and none does much work on a small tensor.
_ARITHMETIC = frozenset(
    str.split(
        "Abs Add And Cast CastLike Ceil Clip Concat Constant ConstantOfShape CumSum Div Equal Expand Flatten "
        "Floor Gather Greater GreaterOrEqual Identity Less LessOrEqual Max Min Mod Mul Neg NonZero Not Or "
        "Pow Range Reciprocal ReduceMax ReduceMin ReduceProd ReduceSum Reshape Round Slice Split Sqrt "
        "Squeeze Sub Tile Transpose Unsqueeze Where"
    )
)
#: ONNX Runtime's own operators: the standard one that gives the same shape, and the inputs that it takes.
_ALIKE = {
    **dict.fromkeys(("QLinearAdd", "QLinearMul"), ("Add", slice(0, 4, 3))),
    **dict.fromkeys(("QLinearSigmoid", "QLinearSoftmax", "QLinearLeakyRelu"), ("Identity", slice(1))),
    **dict.fromkeys(("Gelu", "FastGelu", "BiasGelu", "QuickGelu"), ("Identity", slice(1))),
    "QLinearAveragePool": ("AveragePool", slice(1)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "FusedConv": ("Conv", slice(2)),
    "FusedGemm": ("Gemm", slice(2)),
    "QGemm": ("Gemm", slice(0, 4, 3)),
}


def outputs_of(node: onnx.NodeProto, inputs: Sequence[Tensor | None], opset: int) -> list[Tensor]:
    """Return what can be known of the outputs; perhaps nothing. An input that is left out is None."""
    try:
        if node.domain == "com.microsoft":
            return _like_standard(node, inputs)
        if node.domain not in ("", "ai.onnx"):
            return []
        if node.op_type == "Constant" and (value := attribute(node, "value")) is not None:
            return [stored(value)]
        if node.op_type in ("Shape", "Size") and inputs[0] and (shape := inputs[0].shape) is not None:
            part = shape[attribute(node, "start") : attribute(node, "end")]
            return [constant(np.array(part if node.op_type == "Shape" else prod(shape), np.int64))]
        plain = _renamed(node, node.op_type, inputs)
        found = _infer(plain, inputs, opset)
        small = all(each.shape is not None and prod(each.shape) <= SMALL_ELEMENTS for each in found)
        given = all(each.value is not None for each in inputs if each)
        if node.op_type in _ARITHMETIC and given and (small or node.op_type == "NonZero"):
            return _evaluate(plain, inputs, opset)
    except Exception:  # models for other compilers break ONNX's rules at will, and its errors share no class
        return []
    return found


def _like_standard(node: onnx.NodeProto, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    if node.op_type not in _ALIKE or attribute(node, "channels_last"):
        return []
    op, positions = _ALIKE[node.op_type]
    taken = [each for each in inputs[positions] if each]
    floats = [Tensor(onnx.TensorProto.FLOAT, each.shape) for each in taken]
    plain = _renamed(node, op, floats)
    allowed = onnx.defs.get_schema(op, 13).attributes
    del plain.attribute[:]
    plain.attribute.extend(each for each in node.attribute if each.name in allowed)
    element = taken[0].element
    if node.op_type == "QGemm":  # with no zero point for its output, it gives floats
        element = zero.element if len(inputs) > 8 and (zero := inputs[8]) else onnx.TensorProto.FLOAT
    return [Tensor(element, _infer(plain, floats, 13)[0].shape)]


def _renamed(node: onnx.NodeProto, op: str, inputs: Sequence[Tensor | None]) -> onnx.NodeProto:
    return onnx.NodeProto(
        op_type=op,
        input=[f"in{position}" if each else "" for position, each in enumerate(inputs)],
        output=[name and f"out{position}" for position, name in enumerate(node.output)],
        attribute=node.attribute,
    )


def _infer(node: onnx.NodeProto, inputs: Sequence[Tensor | None], opset: int) -> list[Tensor]:
    named = {name: each for name, each in zip(node.input, inputs, strict=True) if each}
    types = onnx.shape_inference.infer_node_outputs(
        onnx.defs.get_schema(node.op_type, opset),
        node,
        {name: onnx.helper.make_tensor_type_proto(each.element, each.shape) for name, each in named.items()},
        {
            name: onnx.numpy_helper.from_array(each.value)
            for name, each in named.items()
            if each.value is not None
        },
        opset_imports=[onnx.helper.make_opsetid("", opset)],
    )
    return [declared(types[name]) if name in types else Tensor() for name in node.output]


def _evaluate(node: onnx.NodeProto, inputs: Sequence[Tensor | None], opset: int) -> list[Tensor]:
    from onnx.reference import ReferenceEvaluator

    feeds = {name: each.value for name, each in zip(node.input, inputs, strict=True) if each}
    # Given a bare node, the evaluator would take the newest version of its operator.
    body = onnx.helper.make_function(
        "", "f", list(feeds), node.output, [node], [onnx.helper.make_opsetid("", opset)]
    )
    with np.errstate(all="raise"):
        results = ReferenceEvaluator(body).run(None, feeds, attributes={})
    return [constant(np.asarray(result)) for result in results]
