"""A target's memories, and what a compiler placed in them."""

from collections.abc import Sequence
from typing import Literal

import attrs


@attrs.frozen
class MemoryLevel:
    """One memory. Levels are always listed from the nearest to the cores to the farthest."""

    name: str
    capacity_bytes: int | None = attrs.field(default=None, kw_only=True)
    #: What one build sets aside in it.
    reserved_bytes: int | None = attrs.field(default=None, kw_only=True)
    #: The most that it can deliver, and where that figure comes from.
    bytes_per_cycle: float | None = attrs.field(default=None, kw_only=True)
    source: str = attrs.field(default="", kw_only=True)


@attrs.frozen(kw_only=True)
class Allocation:
    """One buffer in one level."""

    name: str
    level: str
    size_bytes: int
    role: Literal["weights", "activations", "scratch", "recorder"] = "activations"
    #: Its place in the level's arena, if it lies in one.
    offset_bytes: int | None = None
    #: Positions, among the layers, of the first and the last during which it is live; None for always.
    lifetime: tuple[int, int] | None = None


def distance(levels: Sequence[MemoryLevel], name: str | None) -> int | None:
    """Return how many levels lie nearer to the cores than the one of this name; None if there is none."""
    return next((position for position, level in enumerate(levels) if level.name == name), None)


def is_far(levels: Sequence[MemoryLevel], name: str | None) -> bool:
    """Whether data from this level passes through another on its way to the nearest."""
    return (distance(levels, name) or 0) > 1
