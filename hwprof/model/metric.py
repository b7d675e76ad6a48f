"""Quantities other than time and event counts."""

from typing import Literal

import attrs


@attrs.frozen
class Metric:
    """What the column of `Spans.values` with this name holds, and how it adds up."""

    name: str
    unit: str
    #: How executions, and the scopes inside another, give one figure.
    combine: Literal["sum", "max"] = attrs.field(
        default="sum", validator=attrs.validators.in_(("sum", "max"))
    )
    #: Spans hold whole numbers; one of them is this much of `unit`.
    scale: float = attrs.field(default=1.0, kw_only=True)
    #: It was worked out from an assumption, not measured.
    estimated: bool = attrs.field(default=False, kw_only=True)
    #: The tables of layers and operators give it a column.
    listed: bool = attrs.field(default=True, kw_only=True)

    def value(self, stored: int) -> float:
        """Convert a figure of the spans to `unit`. With a scale of 1 it stays a whole number."""
        return stored if self.scale == 1 else stored * self.scale
