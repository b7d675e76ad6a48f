"""Sorting intact lines into runs, and finding each run's header and what it lost."""

from collections.abc import Iterator

import attrs
import numpy as np

from hwprof.model import Column, HarnessResult, Log, Note, Plan, Run
from hwprof.model.errors import LogError
from hwprof.recorder.decoding.lines import END, EXTRA, HEADER, RUN, Lines, line_number, malformed
from hwprof.recorder.header import Header, fingerprint, unpack

#: After this many, losses are counted and not listed.
_LISTED_LOSSES = 8
_NUMBER_LIMIT = 1 << 56


@attrs.frozen(kw_only=True, eq=False)
class RawRun:
    """The lines of one run, and what its first and last line say."""

    #: Positions in `Lines` of those that hold measurements.
    data: Column
    #: And of those that the optional abilities printed.
    extra: Column
    #: No line is missing before its last.
    unbroken: bool
    facts: Run
    #: For each counter, 0 or the code of the reason that it has no value; None if that was lost.
    unavailable: tuple[int, ...] | None
    #: How many cores recorded kernels; None if that was lost.
    cores: int | None
    #: 0, or the code of the reason that its times are wrong.
    clock_problem: int = 0
    #: The bytes that a runtime reserved in the plan's first level, and that level's capacity or 0.
    memory_use: tuple[int, ...] = ()


@attrs.frozen(eq=False)
class Program:
    """The runs that one header describes."""

    header: Header
    runs: list[RawRun] = attrs.Factory(list)


def sort_runs(log: Log, lines: Lines, plan: Plan | None) -> tuple[list[Program], list[Note]]:
    """Return the programs in the order that they first ran, and a note for each loss."""
    kind, number = lines.field(0), lines.field(2)
    losses = _Losses(log, lines)
    groups = list(_groups(lines))
    unpacked = {
        int(group[0]): unpack({int(number[line]): lines.payload(line) for line in group}, log.name)
        for group in groups
        if kind[group[0]] == HEADER
    }
    given = Header(plan) if plan else None
    headers = {fingerprint(header.plan): header for header in (given, *unpacked.values()) if header}
    marks = {id(header): fingerprint(header.plan) for header in unpacked.values() if header}
    latest = fingerprint(plan) if plan else None

    programs: dict[int, Program] = {}
    for group, following in zip(groups, [*groups[1:], None], strict=True):
        first, last = int(group[0]), int(group[-1])
        if kind[first] == HEADER:
            latest = marks.get(id(unpacked[first]), fingerprint(plan) if plan else None)
            if following is None or kind[following[0]] == HEADER:
                losses.add(last, "the log stops after its header, so a whole run is missing")
            continue
        ends = [line for line in dict.fromkeys((first, last)) if kind[line] in (RUN, END)]
        if any(lines.size[line] < 6 for line in ends):
            raise malformed(log, int(lines.position[ends[0]]))
        latest = lines.payload(ends[0])[0] if ends else latest
        if latest not in headers:
            cause = "does not match the given plan, and its" if plan else "cannot be read: its"
            losses.add(first, f"this run {cause} header (the lines that start @hwp1:H) is missing or damaged")
            continue
        assert latest is not None
        stop = None if following is None else int(lines.position[following[0]])
        results = log.results(int(lines.position[last]), stop)
        run = _read_run(
            log, lines, group, ends, headers[latest].plan, results[0] if results else HarnessResult()
        )
        complete = losses.check(group)
        run = attrs.evolve(run, facts=attrs.evolve(run.facts, complete=complete))
        programs.setdefault(latest, Program(headers[latest])).runs.append(run)

    if not programs:
        hint = "" if any(unpacked.values()) else "; capture it from the program's start, or give its --plan"
        raise LogError(losses.notes[0].text + hint)
    return list(programs.values()), losses.finish(groups)


def _groups(lines: Lines) -> Iterator[Column]:
    """Split where a header or a run starts. A line that a terminal echoed twice is taken once."""
    kind, run, number = lines.field(0), lines.field(1), lines.field(2)
    kept = np.ones(len(kind), np.bool_)
    repeated = (np.diff(number) == 0) & (np.diff(run) == 0) & (np.diff(kind) == 0)
    for line in (np.flatnonzero(repeated) + 1).tolist():
        kept[line] = lines.payload(line) != lines.payload(line - 1)
    order = np.flatnonzero(kept)
    kind, run, number = kind[order], run[order], number[order]
    starts = (np.diff(number) <= 0) | (np.diff(run) != 0) | (kind[:-1] == END) | (kind[1:] == RUN)
    starts |= (kind[1:] == HEADER) != (kind[:-1] == HEADER)
    yield from np.split(order, np.flatnonzero(starts) + 1)


def _read_run(
    log: Log, lines: Lines, group: Column, ends: list[int], plan: Plan, result: HarnessResult
) -> RawRun:
    counters = len(plan.options.counters)
    facts = Run(runtime=result.runtime, errors=result.errors, checked=result.checked)
    unavailable, cores, problem = None, None, 0
    use: list[int] = []
    for line in ends:
        closing = lines.values[lines.first[line]] == END
        numbers = lines.payload(line)
        sizes = (7, 8, 10) if closing else (3,)
        if len(numbers) - counters not in sizes or not numbers[2] or max(numbers) >= _NUMBER_LIMIT:
            raise malformed(log, int(lines.position[line]))
        facts = attrs.evolve(facts, master_core=numbers[1], inferences=numbers[2])
        unavailable = tuple(numbers[3 : 3 + counters])
        if closing:
            cores, probe, tile, paused, *more = numbers[3 + counters :]
            problem, *use = more or [0]
            costs = {"probe": probe, **({"tile": tile} if tile else {})}
            facts = attrs.evolve(facts, probe_costs=costs, paused=paused - 1 if paused else None)
    if facts.inferences > 1:  # the harness timed one of them, or all: the log does not say
        facts = attrs.evolve(facts, runtime=None)
    data = group[int(group[0] in ends) : len(group) - int(group[-1] in ends)]
    extra = lines.field(0, data) == EXTRA
    return RawRun(
        data=data[~extra],
        extra=data[extra],
        unbroken=int(lines.field(2, group[-1:])[0]) == len(group) - 1,
        facts=facts,
        unavailable=unavailable,
        cores=cores,
        clock_problem=problem,
        memory_use=tuple(use),
    )


class _Losses:
    """Words what is missing, by the line of the file where it should have been."""

    def __init__(self, log: Log, lines: Lines) -> None:
        self._log, self._lines = log, lines
        self._kind, self._run, self._number = lines.field(0), lines.field(1), lines.field(2)
        self._unlisted = 0
        self._explained: set[int] = set()
        self.notes: list[Note] = []

    def add(self, line: int, text: str) -> None:
        """Note a loss at an intact line."""
        self._add_at(int(self._lines.position[line]), text)

    def check(self, group: Column) -> bool:
        """Note the gaps in a run's line numbers, and return whether it has none."""
        numbers, last = self._number[group], int(group[-1])
        if self._kind[last] == END and numbers[-1] == len(group) - 1:
            return True
        missing = np.diff(numbers, prepend=-1) - 1
        for line, count in zip(group[missing > 0].tolist(), missing[missing > 0].tolist(), strict=True):
            amount = "1 line of measurements is" if count == 1 else f"{count} lines of measurements are"
            if (position := self._damaged_after(line - 1)) is not None:
                self._add_at(position, f"wrong checksum: {amount} lost")
            else:
                self.add(line, f"{amount} missing before this line")
        if self._kind[last] != END:
            position = self._damaged_after(last)
            cause = "the log is cut off after this line" if position is None else "cut off or damaged"
            self._add_at(position or int(self._lines.position[last]), f"{cause}: the rest of the run is lost")
        return False

    def finish(self, groups: list[Column]) -> list[Note]:
        """Add whole runs that are missing, and damaged lines that no gap accounts for."""
        previous = None
        for first in (int(group[0]) for group in groups):
            run = int(self._run[first])
            if self._kind[first] != HEADER and previous is not None and run > previous + 1:
                self.add(first, f"{run - previous - 1} whole run(s) are missing before this line")
            previous = run - 1 if self._kind[first] == HEADER else run
        for position in self._lines.damaged.tolist():
            if position in self._explained:
                continue
            after = int(np.searchsorted(self._lines.position, position))
            if after == len(self._kind):  # the first line of a run that the log never got to
                self._add_at(position, "cut off or damaged: whatever followed is lost")
            elif len(self.notes) < _LISTED_LOSSES:
                where = f"{self._log.name}:{line_number(self._log, position)}"
                self.notes.append(Note(f"{where}: wrong checksum, in a line that holds no measurements"))
        if self._unlisted:
            self.notes.append(Note(f"{self._log.name}: {self._unlisted} more losses", "loss"))
        return self.notes

    def _damaged_after(self, line: int) -> int | None:
        """Return the first damaged line between an intact line and the next, accounting for all there."""
        lines = self._lines
        start = lines.position[line] if line >= 0 else -1
        stop = lines.position[line + 1] if line + 1 < len(lines.position) else len(self._log.text)
        low, high = np.searchsorted(lines.damaged, [start, stop])
        between: list[int] = lines.damaged[low:high].tolist()
        self._explained.update(between)
        return between[0] if between else None

    def _add_at(self, position: int, text: str) -> None:
        if len(self.notes) < _LISTED_LOSSES:
            self.notes.append(Note(f"{self._log.name}:{line_number(self._log, position)}: {text}", "loss"))
        else:
            self._unlisted += 1
