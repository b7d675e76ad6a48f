"""Whether two profiles measured the same work, whole and with right outputs (design rule 10)."""

from collections.abc import Iterator

from hwprof.analysis.aggregate.program import Breakdown
from hwprof.analysis.aggregate.scope_tree import ROOT
from hwprof.analysis.checks.outputs import wrong_outputs
from hwprof.analysis.compare.comparison import SIDES, Comparison
from hwprof.model import Outcome

#: A layer matters to the gate if it takes this share of the whole.
MATTERS = 0.01

#: With one of these, a profile's times are not those of a whole, undisturbed run.
_DISQUALIFYING = (
    Outcome.STOPPED,
    Outcome.COMMAND_FAILED,
    Outcome.DISTURBED,
    Outcome.PARTS_EXCEED_WHOLE,
    Outcome.TILES_DIFFER,
)


def faults(program: Breakdown, name: str = "the profile") -> Iterator[str]:
    """Yield each reason that one profile, called `name`, cannot support a verdict."""
    profile = program.profile
    lost = profile.spans.duration < 0
    if not program.tree.has_network:
        lost &= program.tree.node != ROOT
    if not profile.complete or lost.any():
        yield f"{name} is incomplete"
    elif not (profile.spans.duration > 0).any():
        yield f"{name} holds no time: nothing was measured"
    if wrong := wrong_outputs(profile):
        yield f"in {name}, {wrong}"
    yield from (f"in {name}, {note.text}" for note in profile.notes if note.kind in _DISQUALIFYING)


def objections(comparison: Comparison) -> Iterator[str]:
    """Yield each reason that the comparison cannot support a verdict."""
    old, new = comparison.old, comparison.new
    for side, program, other in zip(SIDES, (old, new), (new, old), strict=True):
        yield from faults(program, f"the {side} profile")
        yield from _shortfalls(side, program, other)
    yield from (note.text for note in comparison.checksums if note.kind is Outcome.WRONG_OUTPUTS)
    if old.profile.estimated != new.profile.estimated:
        yield "one profile is an estimate, and the other a measurement"
    before, after = ({run.checked for run in each.profile.runs if run.checked} for each in (old, new))
    if before and after and before != after:
        yield f"the old run checked {max(before):,} outputs and the new one {max(after):,}: the work differs"
    yield from list(_other_work(comparison)) or _early_end(old, new)
    yield from _less_work(comparison)


def _shortfalls(side: str, program: Breakdown, other: Breakdown) -> Iterator[str]:
    """What one side lacks that the other has."""
    checks = [run.errors is not None for run in program.profile.runs]
    if not all(checks) and (any(checks) or any(run.errors is not None for run in other.profile.runs)):
        where = " of some runs" * any(checks)
        yield f"the output check{where} is missing from the {side} profile, so its results may be wrong"
    as_asked = program.profile.provenance.inferences is not None
    if program.inferences < other.inferences and not as_asked:
        yield (
            f"only {program.inferences:,} of {other.inferences:,} inferences finished in the {side} profile; "
            "if that was meant, measure as many on both sides"
        )


def _other_work(comparison: Comparison) -> Iterator[str]:
    old, new = comparison.old, comparison.new
    removed = [change for change in comparison.layers if change.new is None]
    common = [change for change in comparison.layers if change.growth is not None]
    if not new.tree.has_network and (old.tree.has_network or removed):
        yield "the new log has no total, and less than the old one; it may be cut short"
    elif not common and not (comparison.total and comparison.total.growth is not None):
        yield "the profiles have no total and no layer in common"
    elif old.layers and new.layers and not (new.profile.options and new.profile.options.only):
        floor = MATTERS * (old.root.figures.duration or old.longest_layer)
        # A compiler's own layers come and go. The model's nodes and the user's regions are the work.
        gone = [
            scope.name
            for change in removed
            for scope in change.old_scopes
            if change.old and (change.old.duration or 0) >= floor
            if scope.manual or (scope.sources and not scope.inserted)
        ]
        if not common and not (old.profile.options and old.profile.options.only):
            yield "the profiles have no layer in common: the work differs"
        elif gone:
            others = f" and {len(gone) - 1:,} more" if len(gone) > 1 else ""
            yield f"{gone[0]!r}{others} did not run in the new profile: the work differs"


def _early_end(old: Breakdown, new: Breakdown) -> Iterator[str]:
    """hwprof's own log says where it ends. Another tool's shows that only by the output check after it."""
    before, after = ([layer.scope.name for layer in program.layers] for program in (old, new))
    ended = new.profile.options or any(run.errors is not None for run in new.profile.runs)
    if not ended and 0 < len(after) < len(before) and after == before[: len(after)]:
        yield (
            f"the new log has only the first {len(after):,} of {len(before):,} layers, and no sign that its "
            "run finished; it may be cut short"
        )


def _less_work(comparison: Comparison) -> Iterator[str]:
    """A smaller input, or another branch, is no speed-up. Each source counts operations in its own way."""
    if comparison.old.profile.source != comparison.new.profile.source:
        return
    floor = MATTERS * sum(layer.scope.operations or 0 for layer in comparison.old.layers)
    for change in comparison.layers:
        if len(change.old_scopes) == len(change.new_scopes) == 1:
            (old,), (new,) = change.old_scopes, change.new_scopes
            if old.operations is None or new.operations is None or old.op != new.op:
                continue
            if old.operations - new.operations > floor:
                yield (
                    f"{new.name!r} did {old.operations:,} operations in the old profile and "
                    f"{new.operations:,} in the new one: the work differs"
                )
                return
