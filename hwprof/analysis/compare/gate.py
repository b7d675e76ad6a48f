"""Whether a change is a regression."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from hwprof.analysis.aggregate.arithmetic import NOTHING, add_up
from hwprof.analysis.aggregate.program import Breakdown
from hwprof.analysis.compare import repeats
from hwprof.analysis.compare.budgets import Budget, Spending, spend
from hwprof.analysis.compare.comparison import Change, Comparison
from hwprof.analysis.compare.evidence import MATTERS, objections
from hwprof.analysis.compare.repeats import Growth, Times
from hwprof.model import Kind, Profile
from hwprof.model.spans import CHECKSUM, PACE


@attrs.frozen(kw_only=True)
class Verdict:
    """The gate's answer."""

    #: The growth that was allowed; None if only budgets were asked for.
    percent: float | None
    regressions: tuple[tuple[Change, Growth], ...] = ()
    #: What seems to have grown by more, but within the spread of the repeats.
    undecided: tuple[tuple[Change, Growth], ...] = ()
    #: Why the profiles cannot be trusted, or do not compare.
    objections: tuple[str, ...] = ()
    spendings: tuple[Spending, ...] = ()
    #: What the verdict could not take into account.
    remarks: tuple[str, ...] = ()
    #: A side times no layers, so one that grew would not be seen.
    total_only: bool = False

    @property
    def passed(self) -> bool:
        """Whether nothing is shown to have grown, nothing is in doubt, and every budget is kept."""
        return not self.regressions and not self.objections and all(each.kept for each in self.spendings)


def judge(comparison: Comparison, percent: float | None, budgets: Sequence[Budget] = ()) -> Verdict:
    """Hold the total and every layer that matters to `percent`, and the new profile to `budgets`."""
    old, new = comparison.old, comparison.new
    growths = [] if percent is None else list(_growths(comparison, percent))
    remarks = []
    unchecked = all(run.errors is None for program in (old, new) for run in program.profile.runs)
    if unchecked and not all(CHECKSUM in program.profile.spans.values for program in (old, new)):
        remarks.append("neither profile holds a check of the outputs, so a wrong result would not be seen")
    fewest = min(len(old.profile.runs), len(new.profile.runs))
    if percent is not None and new.profile.unit == "ns" and fewest < repeats.ENOUGH:
        remarks.append(
            f"fewer than {repeats.ENOUGH} runs cannot tell a change from this clock's noise, so the times "
            "are taken as they are; measure more runs on both sides"
        )
    return Verdict(
        percent=percent,
        regressions=tuple((change, growth) for change, growth in growths if growth.certain),
        undecided=tuple((change, growth) for change, growth in growths if not growth.certain),
        objections=tuple(objections(comparison)),
        spendings=tuple(spend(budget, new, old) for budget in budgets),
        remarks=tuple(remarks),
        total_only=not (old.layers and new.layers),
    )


def _growths(comparison: Comparison, percent: float) -> Iterator[tuple[Change, Growth]]:
    old, new, total = comparison.old, comparison.new, comparison.total
    floor = MATTERS * ((total and total.new and total.new.duration) or new.longest_layer)
    layers = [change for change in comparison.layers if change.new and (change.old or not total)]
    old_pace, new_pace = _paces(old.profile), _paces(new.profile)
    # The fixed work is built with the model, so other flags change its time too.
    paced = old.profile.provenance.toolchain == new.profile.provenance.toolchain
    paced &= min(len(old_pace), len(new_pace)) >= repeats.ENOUGH
    for change in [total, *layers] if total else layers:
        before, after = _times(old, change.nodes[0]), _times(new, change.nodes[1])
        if not len(before) or not len(after) or (change is not total and after.mean() < floor):
            continue
        if (len(before), len(after)) == (len(old_pace), len(new_pace)) and paced:
            usual = np.median(old_pace)
            before, after = before * usual / old_pace, after * usual / new_pace
            growth = repeats.at_equal_pace(before, after, percent, part=change is not total)
        elif new.profile.unit == "ns":
            growth = repeats.on_shared_clock(before, after, percent, part=change is not total)
        else:
            growth = repeats.on_own_clock(before, after, percent)
        if growth:
            yield change, growth


def _paces(profile: Profile) -> Times:
    """Return the machine's pace in each run that states it."""
    paces = profile.spans.column(PACE)[profile.rows(Kind.NETWORK)]
    return paces[paces > 0].astype(np.float64)


def _times(program: Breakdown, nodes: Sequence[int]) -> Times:
    """Return the time for one inference in each run. It is 0 where the nodes did not run."""
    by_node = program.totals.sums["time", "duration"][list(nodes)]
    sums = add_up(np.zeros(len(nodes), np.int64), by_node, 1)[0]
    sums = np.where(sums == NOTHING, 0, sums)
    return (sums / program.totals.inferences)[sums >= 0]
