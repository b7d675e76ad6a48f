"""AMD AI Engine: a function's cycles by program-counter events."""

from hwprof import Platform, hookimpl


@hookimpl
def hwprof_platforms() -> list[Platform]:
    return [Platform("aie", "AMD AI Engine (AIE1, AIE-ML, AIE2P): functions by PC range")]
