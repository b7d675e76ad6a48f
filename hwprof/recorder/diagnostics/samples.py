"""From samples of the program counter to time by address."""

from collections import Counter
from collections.abc import Sequence

import attrs
import numpy as np

from hwprof.model import Frame, FunctionTime, Kind, Note, Profile
from hwprof.recorder.diagnostics.lines import Extras

#: The function whose address the target prints, where a program may be loaded anywhere.
_ANCHOR = "hwprof_sample"
_ADDRESSES = 1 << 48
#: Scopes that no sample fell in are worth a note once they take this share of the time.
_UNSAMPLED = 0.02
#: Fewer interrupts say little of their period.
_ENOUGH = 10


def with_samples(profile: Profile, runs: Sequence[Extras], asked: int, unit: str) -> Profile:
    """Share out each scope's own time among the addresses sampled in it, over all the whole runs."""
    whole = [
        run
        for run, extras in enumerate(runs)
        if profile.runs[run].complete and extras.sampled == sum(count for _, _, count in extras.samples)
    ]
    time = _own_times(profile, whole)
    counts: Counter[int] = Counter()
    for run in whole:
        for scope, _, count in runs[run].samples:
            counts[scope] += count

    functions = []
    for run in whole:
        anchor = runs[run].anchor
        functions += [
            FunctionTime(
                run=run,
                scope=scope,
                stack=(Frame("", address=(pc - anchor) % _ADDRESSES, anchor=_ANCHOR if anchor else None),),
                duration=round(time[scope] * count / counts[scope]),
                samples=count,
            )
            for scope, pc, count in runs[run].samples
            if count
        ] or [FunctionTime(run=run, stack=(), duration=0, samples=0)]

    notes = []
    missed = sum(own for scope, own in time.items() if not counts[scope]) / max(sum(time.values()), 1)
    if len(whole) < len(runs):
        notes.append(Note(f"the samples of {len(runs) - len(whole):,} incomplete run(s) are left out"))
    if whole and not counts:
        notes.append(
            Note("no sample was taken: the period is longer than a run, or the interrupt never came")
        )
    elif missed >= _UNSAMPLED:
        text = f"{missed:.0%} of the time lies in scopes with no sample, and is in no function"
        notes.append(Note(f"{text}; sample more often, or for more runs"))
    interrupts, total = sum(runs[run].interrupts for run in whole), sum(time.values())
    if interrupts >= _ENOUGH and not asked / 2 < total / interrupts < asked * 2:
        notes.append(
            Note(
                f"a sample came every {total // interrupts:,} {unit}, not every {asked:,}: the timer is the "
                "application's, or its interrupt was held off. Code that keeps step with it is misjudged"
            )
        )
    return attrs.evolve(profile, functions=tuple(functions), notes=(*profile.notes, *notes))


def _own_times(profile: Profile, runs: Sequence[int]) -> Counter[int]:
    """Return the time of the network, each layer and each region, without that of the others inside it."""
    spans = profile.spans
    rows = profile.rows(Kind.NETWORK, Kind.LAYER, Kind.REGION)
    rows = rows[np.isin(spans.run[rows], runs)]
    inner = rows[spans.parent[rows] >= 0]
    own = np.zeros(len(profile.scopes), np.int64)
    np.add.at(own, spans.scope[rows], spans.duration[rows])
    np.subtract.at(own, spans.scope[spans.parent[inner]], spans.duration[inner])
    return Counter(dict(enumerate(own.clip(min=0).tolist())))
