"""A comparison of two profiles, for a terminal or a pull request."""

import math

from hwprof.analysis.aggregate.per_inference import Figures
from hwprof.analysis.compare.comparison import MATTERS, Change, Comparison, Verdict
from hwprof.reports import markdown
from hwprof.reports.records import longest
from hwprof.reports.report import View
from hwprof.reports.table import Row, Table
from hwprof.reports.terminal import Screen
from hwprof.reports.wording import label, number, unit_name

DEFAULT_TOP = 40
_NAMED_REGRESSIONS = 10


def to_terminal(comparison: Comparison, verdict: Verdict | None, view: View) -> str:
    """Return the table of changes, the notes, and the gate's answer if it was asked."""
    screen = Screen(view)
    screen.table(_table(comparison, view))
    screen.notes(comparison.notes)
    if verdict:
        screen.gap()
        screen.paragraph(_outcome(verdict), bold=True, fg="green" if verdict.passed else "red")
        for name, reason in _reasons(comparison, verdict):
            screen.paragraph(f"{name} {reason}".lstrip(), "- ")
    return str(screen)


def to_markdown(comparison: Comparison, verdict: Verdict | None, view: View) -> str:
    """Return the same as Markdown, with the gate's answer first."""
    blocks = []
    if verdict:
        reasons = (
            f"{markdown.code(name)} {reason}".lstrip() for name, reason in _reasons(comparison, verdict)
        )
        blocks += [f"**{_outcome(verdict)}**", "\n".join(f"- {reason}" for reason in reasons)]
    blocks += [*markdown.note_blocks(comparison.notes), *markdown.table_block(_table(comparison, view))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _name(comparison: Comparison, change: Change) -> str:
    if change is comparison.total:
        return "network" if comparison.whole_networks else "sum of layers"
    old, new = (" + ".join(map(label, scopes)) for scopes in (change.old_scopes, change.new_scopes))
    return f"{new} (was {old})" if old and new and old != new else new or old


def _growth(change: Change) -> str:
    if change.old is None or change.new is None:
        return "added" if change.old is None else "removed"
    return "" if change.growth is None else "from 0" if change.growth == math.inf else f"{change.growth:+.1%}"


def _signed(value: int | None) -> str:
    return "" if value is None else f"{value:+,}" if value else "0"


def _row(comparison: Comparison, change: Change, depth: int) -> Row:
    def duration(side: Figures | None) -> str:
        return "" if side is None else number(side.duration) or "lost"

    def delta(figure: str) -> str:
        return _signed(change.delta(figure))

    cells = {"old": duration(change.old), "new": duration(change.new), "change": delta("duration")}
    cells |= {"%": _growth(change), "kernel": delta("kernel"), "wait": delta("waiting")}
    cells["overhead"] = delta("overhead")
    return Row(_name(comparison, change), cells, depth)


def _table(comparison: Comparison, view: View) -> Table:
    changed = [
        change
        for change in comparison.layers
        if change.growth != 0 or change.delta("kernel") or change.delta("waiting")
    ]
    shown = longest(changed, DEFAULT_TOP if view.top is None else view.top, lambda c: abs(c.delta() or 0))
    rows = [_row(comparison, comparison.total, 0)] if comparison.total else []
    rows += [_row(comparison, change, int(bool(comparison.total))) for change in shown]
    if (total := comparison.total) and total.old and total.new and total.delta("remainder"):
        cells = {"old": number(total.old.remainder), "new": number(total.new.remainder)}
        rows.append(
            Row("(outside layers)", {**cells, "change": _signed(total.delta("remainder"))}, 1, faint=True)
        )
    footnote = f"{len(changed):,} of {len(comparison.layers):,} layers changed."
    if len(shown) < len(changed):
        footnote += f" These are the {len(shown):,} largest changes; --top 0 shows all."
    title = f"Change in {unit_name(comparison.new.profile)}" + ", corrected for probes" * view.corrected
    return Table("layer", rows, title, optional=("overhead", "old"), footnote=footnote)


def _outcome(verdict: Verdict) -> str:
    if verdict.passed:
        limit = f"{verdict.percent:g}%"
        return f"PASSED: neither the total nor a layer above {MATTERS:.0%} of it grew by over {limit}"
    return f"FAILED: the limit is {verdict.percent:g}%"


def _reasons(comparison: Comparison, verdict: Verdict) -> list[tuple[str, str]]:
    """Return pairs of a name, which may be empty, and what is wrong."""
    worst = sorted(verdict.regressions, key=lambda change: -(change.delta() or 0))
    unit = unit_name(comparison.new.profile)
    reasons = [("", objection) for objection in verdict.objections]
    reasons += [
        (_name(comparison, change), f"grew by {change.delta():,} {unit} ({_growth(change)})")
        for change in worst[:_NAMED_REGRESSIONS]
    ]
    if rest := worst[_NAMED_REGRESSIONS:]:
        reasons.append(("", f"and {len(rest):,} more layers"))
    return reasons
