"""From the slots of summary mode to spans that are totals."""

import attrs
import numpy as np

from hwprof.model import Kind, Log, Note, Plan, Profile, ProfileBuilder
from hwprof.model.spans import BYTES_IN, BYTES_OUT, MAXIMUM, MINIMUM, PROBE_COST
from hwprof.recorder.decoding.lines import SLOT, Lines, malformed
from hwprof.recorder.decoding.runs import RawRun
from hwprof.recorder.decoding.tiles import hold_lost_places


def decode_summary(log: Log, lines: Lines, run: RawRun, plan: Plan) -> Profile:
    """Return one row for each scope and core of one batch of inferences."""
    slots = []
    for line in run.data.tolist():
        numbers = lines.payload(line)
        if (
            lines.values[lines.first[line]] != SLOT
            or len(numbers) != 7 + len(plan.counters)
            or numbers[0] >= len(plan.scopes)
        ):
            raise malformed(log, int(lines.position[line]))
        slots.append(numbers)

    builder = ProfileBuilder(plan.scopes)
    inside = _probes_inside(plan, {slot[0]: slot[2] for slot in slots})
    # Regions can nest anywhere, so a summary does not show which probes lay inside which.
    price = run.facts.probe_costs.get("probe") if run.facts.complete and not plan.scopes[0].manual else None
    rows: dict[int, int] = {}
    notes, absent = [], {}

    def row_of(position: int | None) -> int | None:
        if position is not None and position not in rows:
            scope = plan.scopes[position]
            rows[position] = builder.span(scope, None, row_of(scope.parent), count=0)
        return None if position is None else rows[position]

    for position, core, count, total, least, most, faults, *sums in slots:
        scope = plan.scopes[position]
        cells = {"core": core if scope.kind is Kind.KERNEL else run.facts.master_core, "count": count}
        if faults & 1:
            text = "does not begin and end in turn; summary mode cannot follow recursion"
            notes.append(Note(f"{log.name}: {scope.name!r} {text}", "loss"))
        # Without the run's first and last line, nothing says how many inferences a sum covers.
        if faults & 1 or run.unavailable is None:
            rows[position] = builder.span(scope, None, row_of(scope.parent), **cells)
            continue
        cells |= {MINIMUM: least, MAXIMUM: most}
        for bit, (counter, value) in enumerate(zip(plan.counters, sums, strict=True), 1):
            cells[counter.name] = None if faults >> bit & 1 else value
            if faults >> bit & 1:
                absent[counter.name] = "it saturated"
        if price is not None:
            cells[PROBE_COST] = min(total, price * (count + inside[position]))
        if scope.transfers and count == sum(tiles for tiles, _, _ in scope.transfers) * run.facts.inferences:
            for column, name in enumerate((BYTES_IN, BYTES_OUT), 1):
                cells[name] = (
                    sum(moved[0] * moved[column] for moved in scope.transfers) * run.facts.inferences
                )
        rows[position] = builder.span(scope, total, row_of(scope.parent), **cells)

    facts = attrs.evolve(run.facts, complete=run.facts.complete and not notes)
    profile = builder.build(facts, absent=absent, notes=tuple(dict.fromkeys(notes)))
    # A lost line may have been any core's slot.
    unsure = attrs.evolve(run, cores=None)
    spans = hold_lost_places(profile.spans, plan.scopes, [unsure], np.array([run.facts.complete]))
    return attrs.evolve(profile, spans=spans)


def _probes_inside(plan: Plan, counts: dict[int, int]) -> list[int]:
    inside = [0] * len(plan.scopes)
    for scope in reversed(plan.scopes):
        if scope.parent is not None:
            inside[scope.parent] += inside[scope.id] + 2 * counts.get(scope.id, 0)
    return inside
