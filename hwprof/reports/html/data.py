"""What the page's scripts draw, as JSON values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hwprof.analysis.aggregate.arithmetic import ratio
from hwprof.analysis.aggregate.per_run import WAITS
from hwprof.analysis.aggregate.per_tile import tiles_of
from hwprof.analysis.aggregate.program import LAYERS, Breakdown, Entry
from hwprof.analysis.aggregate.selection import split_programs
from hwprof.analysis.aggregate.timeline import MASTER, timeline
from hwprof.model import Kind, Profile, Scope
from hwprof.model.diagnostics import printable
from hwprof.model.memory import is_far
from hwprof.reports.groupings import core_table
from hwprof.reports.names import shorten_all
from hwprof.reports.records import Record, longest, seconds
from hwprof.reports.report import Report
from hwprof.reports.wording import clock_time, label, layer_facts, rate_name, unit_name

_AXIS_LABEL_WIDTH = 36
_TILE_FIELDS = ("index", "outer", "duration", "input_wait", "compute", "output_wait", "bytes_in", "bytes_out")


def page_data(report: Report, program: Breakdown) -> Record:
    """Return one program's tree, its layers for the charts, and one run's timeline."""
    view = report.view
    layers = longest(report.layers(program), view.top, lambda layer: layer.figures.duration)
    chosen = bool(view.only) or len(layers) < len(program.layers)
    tiles: dict[int, list[list[int | None]]] = {}
    for tile in tiles_of(program, layers):
        tiles.setdefault(tile.scope.id, []).append([getattr(tile, name) for name in _TILE_FIELDS])

    def branch(entry: Entry) -> Record:
        scope, row = entry.scope, _row(program, entry)
        if scope.kind in LAYERS:
            row["facts"] = layer_facts(scope)
        if scope.kind in (*LAYERS, Kind.KERNEL):
            row["cores"] = _cores(program, entry)
        return {**row, "tileRows": tiles.get(scope.id), "children": inside(entry)}

    def inside(entry: Entry) -> list[Record]:
        rows = [branch(child) for child in program.children(entry)]
        if rest := entry.figures.remainder:
            name = "(outside layers)" if entry is program.root and program.layers else "(remainder)"
            rows.append({"name": name, "duration": rest, "share": program.share(rest), "faint": True})
        return rows

    raw = (
        split_programs(report.profile)[report.programs.index(program)] if view.corrected else program.profile
    )
    charted = [layer for layer in layers if layer.scope.kind is Kind.LAYER] or layers
    charted = [layer for layer in charted if layer.figures.duration]
    labels = shorten_all([label(layer.scope) for layer in charted], [_AXIS_LABEL_WIDTH] * len(charted))
    return {
        "unit": unit_name(program.profile),
        "rateName": rate_name(program.profile),
        "levels": [printable(level) for level in program.levels],
        "farLevels": [printable(name) for name in program.levels if is_far(program.profile.memory, name)],
        "rows": [branch(layer) for layer in layers] if chosen else inside(program.root),
        "cores": _cores(program, program.root),
        "layers": [
            {**_charted(program, layer), "label": text} for layer, text in zip(charted, labels, strict=True)
        ],
        "coreIds": program.totals.cores,
        "timeline": _timeline(raw),
    }


def _row(program: Breakdown, entry: Entry) -> Record:
    scope, figures = entry.scope, entry.figures
    split = scope.kind in (*LAYERS, Kind.TILE)
    repeated = program.inferences > 1
    row = {
        "name": label(scope),
        "op": printable(scope.op or "") or None,
        "inserted": scope.inserted or None,
        "paused": figures.paused or None,
        "calls": figures.calls if figures.calls != 1 else None,
        "duration": figures.duration,
        "time": clock_time(seconds(program.profile, figures.duration)) or None,
        "share": program.share(figures.duration),
        "minimum": figures.minimum if repeated else None,
        "maximum": figures.maximum if repeated else None,
        "kernel": figures.kernel if split else None,
        "waiting": figures.waiting if split else None,
        "overhead": figures.overhead if split else None,
        "tiles": figures.tiles if split else None,
        "balance": figures.balance,
        "rate": figures.throughput or None,
        "metrics": dict(figures.metrics) or None,
    }
    return {name: value for name, value in row.items() if value is not None}


def _charted(program: Breakdown, layer: Entry) -> Record:
    active = {core.core: core.counters.get("active_cycles") for core in layer.figures.cores}
    return {
        **_row(program, layer),
        "waits": [layer.figures.waits.get(level) for level in program.levels],
        "active": [active.get(core) for core in program.totals.cores],
        "intensity": ratio(layer.scope.operations, layer.scope.size_bytes),
    }


def _cores(program: Breakdown, entry: Entry) -> Record | None:
    table = core_table(program, entry)
    columns = table.columns
    rows = [[row.name, *(row.cells[column] for column in columns)] for row in table.rows]
    return {"headings": [table.heading, *columns], "rows": rows, "footnote": table.footnote} if rows else None


def _timeline(program: Profile) -> Record:
    """The first complete run, as lanes in which no span encloses another."""
    run = next((number for number, run in enumerate(program.runs) if run.complete), 0)
    profile = program.select_run(run)
    spans, scopes, placed = profile.spans, profile.scopes, timeline(profile)
    drawn = placed.duration >= 0
    drawn[profile.rows(Kind.NETWORK)] &= len(spans) == 1
    rows = np.flatnonzero(drawn)
    rows = rows[np.lexsort((placed.start[rows], placed.depth[rows], placed.track[rows]))]
    breaks = np.flatnonzero(np.diff(placed.track[rows]) | np.diff(placed.depth[rows])) + 1
    lanes: list[dict[str, Any]] = []
    for lane in np.split(rows, breaks) if len(rows) else ():
        track, depth = placed.track[lane[0]], placed.depth[lane[0]]
        present = [scopes[scope] for scope in np.unique(spans.scope[lane])]
        name = _lane_name(present) if track == MASTER else "" if depth else placed.tracks[track]
        columns = {
            "start": placed.start,
            "duration": placed.duration,
            "scope": spans.scope,
            "tile": spans.index,
        }
        if profile.unit == "cycles" and all(scope.kind is Kind.KERNEL for scope in present):
            columns["active"] = spans.column("active_cycles")
        lanes.append(
            {"name": printable(name), **{key: column[lane].tolist() for key, column in columns.items()}}
        )

    owners: list[str] = []
    for scope in scopes:
        above = "" if scope.parent is None else owners[scope.parent]
        owners.append(label(scope) if scope.kind in LAYERS else above)
    return {
        "lanes": lanes,
        "scopes": [
            [label(scope), _colour(scope, profile), "" if scope.kind in LAYERS else owner]
            for scope, owner in zip(scopes, owners, strict=True)
        ],
        "reconstructed": placed.reconstructed,
        "run": run if len(program.runs) > 1 else None,
        "inferences": program.runs[run].inferences,
    }


def _lane_name(present: Sequence[Scope]) -> str:
    kinds, levels = {scope.kind for scope in present}, {scope.level for scope in present}
    for kind, name in ((Kind.LAYER, "layers"), (Kind.REGION, "regions"), (Kind.NETWORK, "network")):
        if kind in kinds:
            return name
    level = "/".join(sorted(filter(None, levels), reverse=True))
    return f"{level} {'tiles' if Kind.TILE in kinds else 'steps'}".lstrip()


def _colour(scope: Scope, profile: Profile) -> str:
    """Name the entry of the page's palette."""
    if scope.kind in WAITS:
        return "far" if is_far(profile.memory, scope.level) else "wait"
    colours = {Kind.KERNEL: "kernel", Kind.COMPUTE: "kernel", Kind.SETUP: "overhead", Kind.TILE: "tile"}
    return colours.get(scope.kind, "layer")
