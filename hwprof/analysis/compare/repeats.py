"""Whether the times of repeated runs grew by more than a limit, or only vary."""

from fractions import Fraction

import attrs
import numpy as np
from numpy.typing import NDArray

#: One time for each run.
Times = NDArray[np.float64]

#: With fewer runs on a side, their spread says nothing.
ENOUGH = 5
#: How many standard errors a growth must clear.
_SURE = 3
#: One program's speed differs between two stretches on a shared machine, in a way that the runs of one
#: stretch do not show: caches, frequency, a busy sibling thread. These margins allow for it, for the whole
#: and for one layer; benchmarks/gate.py measures what they give.
_DRIFT, _PART_DRIFT = 0.05, 0.25
#: What is left of that in times that are scaled by the machine's pace.
_PACED_DRIFT, _PACED_PART_DRIFT = 0.075, 0.5


@attrs.frozen
class Growth:
    """Two times that differ by more than the limit. If not `certain`, the runs' spread could explain it."""

    old: float
    new: float
    certain: bool
    #: Which runs they are, in words, if they do not stand for all.
    basis: str = ""


def on_own_clock(before: Times, after: Times, percent: float) -> Growth | None:
    """Judge times in which every tick is the program's doing, so that a slow run counts in full."""
    old, new = float(before.mean()), float(after.mean())
    if not _above(new, old, percent):
        return None
    # The new runs' own spread is no excuse: it may be the regression.
    spread = float(before.std(ddof=1)) if len(before) > 1 else 0.0
    error = spread * (1 / len(before) + 1 / len(after)) ** 0.5
    certain = _above(new - _SURE * error, old, percent) or _above(after.min(), before.max(), percent)
    if not certain and len(before) >= ENOUGH and _above(after.min(), np.quantile(before, 0.75), percent):
        return Growth(float(np.median(before)), float(np.median(after)), True, "in the median run")
    return Growth(old, new, certain, "on average" * bool(np.ptp(before) or np.ptp(after)))


def on_shared_clock(before: Times, after: Times, percent: float, *, part: bool) -> Growth | None:
    """Judge times to which other programs add, for the whole or for a `part` of it."""
    old, new = float(np.median(before)), float(np.median(after))
    if min(len(before), len(after)) < ENOUGH:
        return Growth(old, new, True) if _above(new, old, percent) else None
    drift = 1 + (_PART_DRIFT if part else _DRIFT)
    if _above(new, old, percent):
        return Growth(old, new, _above(np.quantile(after, 0.25), old * drift, percent))
    slow = float(np.quantile(after, 2 / 3))
    if _above(slow, 2 * before.max(), percent):
        return Growth(float(before.max()), slow, True, "in a third of the runs, beyond the slowest old one")
    return None


def at_equal_pace(before: Times, after: Times, percent: float, *, part: bool) -> Growth | None:
    """Judge times that are scaled to one speed of the machine, for the whole or for a `part` of it."""
    old, new = float(np.median(before)), float(np.median(after))
    if not _above(new, old, percent):
        return on_shared_clock(before, after, percent, part=part)
    drift = 1 + (_PACED_PART_DRIFT if part else _PACED_DRIFT)
    return Growth(old, new, _above(new, old * drift, percent), "at an equal pace of the machine")


def _above(new: float, old: float, percent: float) -> bool:
    """Exactly the limit is not above it."""
    return bool(100 * Fraction(new) > (100 + Fraction(str(percent))) * Fraction(old))
