"""What a bound layer says about itself: shapes, operations, bytes and the function that it calls."""

import math
import re
from typing import Any

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*|^\s*#[^\n]*", re.DOTALL | re.MULTILINE)
#: A name and its arguments, where the statement ends after them.
_CALL = re.compile(r"\b(?!(?:if|for|while|switch|sizeof|return)\b)([A-Za-z_]\w*)\s*\(([^;{}]*)\)\s*;")


def layer_facts(layer: Any, context: Any) -> dict[str, Any]:
    """Return fields of `Scope` for a layer that is bound but not yet tiled."""
    inputs, outputs = (
        [context.lookup(tensor.name) for tensor in tensors]
        for tensors in (layer.node.inputs, layer.node.outputs)
    )
    bits = (math.prod(_shape(buffer)) * buffer._type.referencedType.typeWidth for buffer in inputs + outputs)
    return {
        "op": layer.node.op,
        "input_shapes": tuple(map(_shape, inputs)),
        "output_shapes": tuple(map(_shape, outputs)),
        # Deeploy answers 0 for every operator that it has no formula for.
        "operations": int(layer.mapper.parser.operatorRepresentation.get("nodeOps", 0)) or None,
        "size_bytes": sum(-(-size // 8) for size in bits),
    }


def kernel_name(code: str, buffer_prefix: str, op: str) -> str:
    """Name a kernel after the functions that its `code` calls."""
    calls = _CALL.findall(_COMMENT.sub("", code))
    names = dict.fromkeys(name for name, arguments in calls if buffer_prefix in arguments)
    return " + ".join(names) or f"inline {op}"


def _shape(buffer: Any) -> tuple[int, ...]:
    return (int(buffer.shape),) if isinstance(buffer.shape, int) else tuple(map(int, buffer.shape))
