"""Layers that got one of Deeploy's portable kernels, on a platform that has faster ones."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

from hwprof import Layer, Problem, Symptom

GENERIC = "generic_kernel"
_TEMPLATES = "Deeploy.Targets.Generic.Templates."
#: Every other platform has kernels of its own for some forms of these.
_OPERATORS = frozenset({"Conv", "Gemm", "MatMul", "MaxPool"})
_PROBLEM = Problem(
    GENERIC,
    "Portable kernels where the target has its own",
    "The target's kernels take certain types, and a requantisation right after the product. Export the layer "
    "in that form, or bind a kernel for this one.",
)


def is_fallback(layer: Any, platform: Any) -> bool:
    """Whether a bound layer is one."""
    return (
        layer.node.op in _OPERATORS
        and "Generic" not in type(platform).__name__
        and layer.mapper.binder.template.template.source in _portable()
    )


@functools.cache
def _portable() -> set[str]:
    from Deeploy.DeeployTypes import NodeTemplate

    modules = [module for name, module in sys.modules.items() if name.startswith(_TEMPLATES)]
    members = (member for module in modules for member in vars(module).values())
    return {member.template.source for member in members if isinstance(member, NodeTemplate)}


def symptoms(layer: Layer) -> Iterator[Symptom]:
    """Yield the finding for a layer that `is_fallback` marked."""
    if kernel := layer.scope.details.get(GENERIC):
        yield Symptom(_PROBLEM, layer.duration or 0, f"runs {kernel}")
