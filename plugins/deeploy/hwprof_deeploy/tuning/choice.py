"""One layer's choice, and its words in a tuning."""

import re

import attrs

from hwprof import Knobs

TILE, DOUBLE_BUFFER, NONE = "tile", "double_buffer", "none"


class Unfit(Exception):
    """A choice cannot be generated. The text says why."""


@attrs.frozen
class Choice:
    """The largest tile of a layer's output, and the memories whose transfers are double-buffered."""

    tile: tuple[int, ...]
    doubled: frozenset[str] = frozenset()

    @property
    def knobs(self) -> Knobs:
        """The choice as text."""
        return {TILE: "x".join(map(str, self.tile)), DOUBLE_BUFFER: ",".join(sorted(self.doubled)) or NONE}

    @classmethod
    def parse(cls, knobs: Knobs) -> "Choice":
        """Read what `knobs` wrote, or a user did. Raises Unfit."""
        for name in sorted(knobs.keys() - {TILE, DOUBLE_BUFFER}):
            raise Unfit(f"there is no knob {name!r}, only {TILE} and {DOUBLE_BUFFER}")
        if not re.fullmatch(r"[1-9][0-9]{0,9}(x[1-9][0-9]{0,9})*", knobs.get(TILE, "")):
            raise Unfit(f"{TILE} takes sizes such as 1x8x5x64")
        levels = {level.strip() for level in knobs.get(DOUBLE_BUFFER, NONE).split(",")}
        return cls(tuple(map(int, knobs[TILE].split("x"))), frozenset(levels - {NONE}))
