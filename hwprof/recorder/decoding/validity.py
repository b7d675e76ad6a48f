"""Withdrawing readings that only look like measurements."""

from collections.abc import Sequence

import attrs
import numpy as np

from hwprof.model import ABSENT, Note, Plan, Profile
from hwprof.recorder.decoding.runs import RawRun

#: A core that ran at all has some of these.
_NEVER_ZERO = ("active_cycles", "instructions")
#: At the clock rates of microcontrollers, a narrower clock wraps within a fraction of a second.
_WIDE_CLOCK_BITS = 32


def withdraw_invalid(profile: Profile, plan: Plan, runs: Sequence[RawRun]) -> Profile:
    """Blank, in place, the counters that the target disowned or that never moved, and give the reasons."""
    spans, absent, notes = profile.spans, dict(profile.absent), list(profile.notes)
    for index, counter in enumerate(plan.counters):
        column = spans.column(counter.name)
        codes = [None if run.unavailable is None else run.unavailable[index] for run in runs]
        column[np.array([code != 0 for code in codes])[spans.run]] = ABSENT
        for code in dict.fromkeys(code for code in codes if code != 0):
            lost = "the lines that say whether it counted are lost"
            absent[counter.name] = (
                lost if code is None else plan.platform.reasons.get(code, f"the target gave code {code}")
            )
        if counter.name in _NEVER_ZERO:
            still = np.setdiff1d(spans.core[column == 0], spans.core[column > 0])
            if len(still):
                column[np.isin(spans.core, still)] = ABSENT
                absent[counter.name] = (
                    f"it stayed 0 on core {', '.join(map(str, still))}, so it was not counting"
                )
                notes.append(Note(f"{counter.name}: {absent[counter.name]}"))
        elif counter.if_still and column.max(initial=ABSENT) == 0:
            column[:] = ABSENT
            absent[counter.name] = counter.if_still

    if spans.duration.max(initial=ABSENT) == 0:
        spans.duration[:] = spans.start[:] = ABSENT
        notes.append(
            Note("the clock never advanced, so no time was measured; check that it is running", "loss")
        )
    if (bits := plan.platform.clock_bits) < _WIDE_CLOCK_BITS:
        limit = f"{1 << bits:,} {plan.platform.unit}"
        notes.append(
            Note(f"the clock has {bits} bits: {limit} or more between two probes would go unnoticed")
        )
    return attrs.evolve(profile, absent=absent, notes=tuple(notes))
