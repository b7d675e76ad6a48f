"""Withdrawing readings that only look like measurements."""

from collections.abc import Sequence

import attrs
import numpy as np

from hwprof.model import ABSENT, Note, Outcome, Plan, Profile
from hwprof.model.spans import MAXIMUM, MINIMUM, PROBE_COST
from hwprof.recorder.decoding.runs import RawRun

#: A core that ran at all has some of these.
_NEVER_ZERO = ("active_cycles", "instructions")
#: At the clock rates of microcontrollers, a narrower clock wraps within a fraction of a second.
_WIDE_CLOCK_BITS = 32


def withdraw_invalid(profile: Profile, plan: Plan, runs: Sequence[RawRun]) -> Profile:
    """Blank, in place, the counters that the target disowned or that never moved, and give the reasons."""
    spans, absent, notes = profile.spans, dict(profile.absent), list(profile.notes)
    wrong = np.array([run.clock_problem != 0 for run in runs])
    for name in ("start", "duration", *{MINIMUM, MAXIMUM, PROBE_COST} & spans.values.keys()):
        spans.column(name)[wrong[spans.run]] = ABSENT
    for problem in dict.fromkeys(run.clock_problem for run in runs if run.clock_problem):
        reason = plan.platform.reasons.get(problem, f"the target gave code {problem}")
        count = sum(run.clock_problem == problem for run in runs)
        notes.append(
            Note(f"{count:,} of {len(runs):,} runs have no times: {reason}", "loss", kind=Outcome.DISTURBED)
        )
    facts = (
        attrs.evolve(run, complete=False, paused=None, probe_costs={}) if bad else run
        for run, bad in zip(profile.runs, wrong.tolist(), strict=True)
    )
    profile = attrs.evolve(profile, runs=tuple(facts))

    for index, counter in enumerate(plan.counters):
        column = spans.column(counter.name)
        codes = [None if run.unavailable is None else run.unavailable[index] for run in runs]
        column[np.array([code != 0 for code in codes])[spans.run]] = ABSENT
        for code in dict.fromkeys(code for code in codes if code != 0):
            lost = "the lines that say whether it counted are lost"
            absent[counter.name] = (
                lost if code is None else plan.platform.reasons.get(code, f"the target gave code {code}")
            )
        if counter.per_cycle:
            longest = spans.values.get(MAXIMUM, spans.duration)
            if (wrapped := (column >= 0) & ((longest < 0) | (longest > counter.top))).any():
                column[wrapped] = ABSENT
                absent[counter.name] = f"it has {counter.bits} bits, too few for over {counter.top:,} cycles"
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
