"""Where a profile's runs lie in a trace."""

import attrs
import numpy as np

from hwprof import Note
from hwprof_power.timeline import Rows, Timeline
from hwprof_power.trace import Floats

#: How far the target's clock may be from its stated rate. An RC oscillator is within a few percent.
DRIFT_LIMIT = 0.03


@attrs.frozen(eq=False)
class Placement:
    """For each stretch of one run, when it begins and ends in the trace, in seconds."""

    timeline: Timeline
    begins: Floats
    ends: Floats
    #: By what share of the time since the run's start a place may be wrong, beyond one sample.
    doubt: float = 0.0

    def locate(self, times: Floats) -> tuple[Rows, Floats]:
        """Return the stretch of each time in the run, and its time in the trace."""
        cuts = self.timeline.cuts
        stretch = (np.searchsorted(cuts, times, "right") - 1).clip(0, len(cuts) - 2)
        share = (times - cuts[stretch]) / np.diff(cuts).clip(min=1)[stretch]
        return stretch, self.begins[stretch] + share * (self.ends - self.begins)[stretch]


@attrs.frozen(kw_only=True, eq=False)
class Alignment:
    """The runs that could be placed, and how."""

    placements: list[Placement]
    #: The profile's units in a second of the trace.
    rate_hz: float
    method: str
    #: The beginnings and ends of the times when the target neither runs the network nor prints.
    idle: tuple[Floats, Floats]
    notes: tuple[Note, ...] = ()


def drift_text(rate_hz: float, stated_hz: float) -> str:
    """Say how the target's clock compares with the analyser's."""
    return f"the target's clock is {(rate_hz / stated_hz - 1) * 1e6:+,.0f} ppm from the analyser's"
