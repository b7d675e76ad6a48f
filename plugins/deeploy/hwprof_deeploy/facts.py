"""What a bound layer says about itself: shapes, operations, bytes and the function that it calls."""

import math
import re
from typing import Any

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*|^\s*#[^\n]*", re.DOTALL | re.MULTILINE)
_PARENTHESES = re.compile(r"\(([^()]*)\)")
_CALL = re.compile(r"[^=]*\b([A-Za-z_]\w*)\s*@\s*")
_NOT_KERNELS = frozenset({"for", "if", "printf", "return", "switch", "while"})


def layer_facts(layer: Any, context: Any) -> dict[str, Any]:
    """Return fields of `Scope` for a layer that is bound but not yet tiled."""
    inputs, outputs = (
        [context.lookup(tensor.name) for tensor in tensors]
        for tensors in (layer.node.inputs, layer.node.outputs)
    )
    bits = (math.prod(_shape(buffer)) * buffer._type.referencedType.typeWidth for buffer in inputs + outputs)
    details = {"engine": str(layer.node.attrs["engine"])} if "engine" in layer.node.attrs else {}
    if inputs:
        details["data_type"] = inputs[0]._type.referencedType.typeName.removesuffix("_t")
    return {
        "op": layer.node.op,
        "details": details,
        "input_shapes": tuple(map(_shape, inputs)),
        "output_shapes": tuple(map(_shape, outputs)),
        # Deeploy answers 0 for every operator that it has no formula for.
        "operations": int(layer.mapper.parser.operatorRepresentation.get("nodeOps", 0)) or None,
        "size_bytes": sum(-(-size // 8) for size in bits),
    }


def kernel_name(code: str, op: str) -> str:
    """Name a kernel after the functions that its `code` calls, or after `op` if it does the work in line.

    A kernel takes several arguments and its result is not used, unlike `pi_core_id()` or `MIN(a, b)`.
    """
    outline, found = _COMMENT.sub("", code), 1
    while found:  # innermost first, a list of several items becomes "@", and anything else "#"
        outline, found = _PARENTHESES.subn(lambda inside: "@" if "," in inside[1] else "#", outline)
    calls = (call[1] for statement in re.split("[;{}]", outline) if (call := _CALL.fullmatch(statement)))
    return " + ".join(dict.fromkeys(name for name in calls if name not in _NOT_KERNELS)) or f"inline {op}"


def _shape(buffer: Any) -> tuple[int, ...]:
    return (int(buffer.shape),) if isinstance(buffer.shape, int) else tuple(map(int, buffer.shape))
