"""One program over many profiles, and the steps in its time."""

from collections.abc import Sequence

import attrs

from hwprof.analysis.aggregate.program import Breakdown
from hwprof.analysis.compare.comparison import Change, Comparison
from hwprof.analysis.compare.evidence import MATTERS, faults
from hwprof.analysis.compare.gate import judge
from hwprof.model import Profile
from hwprof.model.errors import LogError


@attrs.frozen
class Stage:
    """One profile, against the last sound one before it."""

    name: str
    program: Breakdown
    #: Why its times cannot be trusted. Such a profile makes no step, and none is measured from it.
    fault: str | None
    #: None for the first, and for one with a fault.
    comparison: Comparison | None = None
    #: The layers that make its step, the largest change first.
    steps: Sequence[Change] = ()
    #: Whether the total, or a layer, changed by more than the limit and the runs' spread.
    stepped: bool = False


def trace_history(profiles: Sequence[tuple[str, Profile]], percent: float) -> list[Stage]:
    """Compare each named profile with the one before it."""
    stages: list[Stage] = []
    last: Profile | None = None
    for name, profile in profiles:
        try:
            comparison = Comparison(last or profile, profile)
        except LogError as error:
            raise LogError(f"{name}: {error}") from error
        fault = next(faults(comparison.new), None)
        if fault or last is None:
            stages.append(Stage(name, comparison.new, fault))
        else:
            stages.append(Stage(name, comparison.new, None, comparison, *_step(comparison, percent)))
        last = last if fault else profile
    return stages


def _step(comparison: Comparison, percent: float) -> tuple[list[Change], bool]:
    """A fall is a step if the gate would fail the way back."""
    back = Comparison(comparison.new.profile, comparison.old.profile)
    rose = {change.nodes for change, _ in judge(comparison, percent).regressions}
    fell = {change.nodes[::-1] for change, _ in judge(back, percent).regressions}
    moved = sorted(comparison.layers, key=lambda change: -abs(change.delta() or 0))
    floor = MATTERS * max(program.root.figures.duration or 0 for program in (comparison.old, comparison.new))

    def came_or_went(change: Change) -> bool:
        return not (change.old and change.new) and abs(change.delta() or 0) >= floor

    steps = [each for each in moved if each.delta() and (each.nodes in rose | fell or came_or_went(each))]
    return (steps, True) if rose or fell else ([], False)
