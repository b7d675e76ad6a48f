"""One layer for each function on each tile, and for each measurement at the graph's ports."""

from collections import Counter
from typing import Any

import attrs

from hwprof import Kind, OptionError, Plan, Scope
from hwprof_aie import ports, settings
from hwprof_aie.design import Design
from hwprof_aie.ranges import Range, find_ranges

_MEASURES = ("inclusive", "self")


def choose_scopes(plan: Plan) -> list[Scope]:
    """Read the build, and resolve every name in the options."""
    options = plan.options
    if options.regions or options.core_regions or options.summary is not None:
        raise OptionError("the AIE target runs no recorder, so it has neither regions nor summary mode")
    if not any(options.plugin[name] for name in ("functions", "latency", "throughput")):
        raise OptionError("nothing to measure: give the option functions, latency or throughput")
    design = settings.design_of(plan)
    scopes = _function_scopes(plan, design)
    if options.counters and not scopes:
        raise OptionError("counters belong to cores, so they need the option functions")
    for option, check in (("latency", ports.latency), ("throughput", ports.throughput)):
        for label, text in settings.labelled(plan, option):
            name, details = check(design, text)
            scopes.append(Scope(len(scopes), Kind.LAYER, label or name, parallel=True, details=details))
    clock = {"clock_hz": settings.clock_hz(plan, design)}
    return [attrs.evolve(scope, details={**scope.details, **clock}) for scope in scopes]


def _function_scopes(plan: Plan, design: Design) -> list[Scope]:
    measure = plan.options.plugin["measure"]
    if measure not in _MEASURES:
        raise OptionError(f"the option measure takes {' or '.join(_MEASURES)}, not {measure!r}")
    nodes = {node.name: node for node in plan.graph.nodes} if plan.graph else {}
    # A counter cannot tell apart the calls of layers that share a function, so they share a row.
    labels: dict[Range, list[str]] = {}
    for label, selector in settings.labelled(plan, "functions"):
        if plan.graph and label and label not in nodes:
            raise OptionError(f"the graph has no node {label!r}{settings.suggestion(label, nodes)}")
        for found in find_ranges(design, selector, inclusive=measure == "inclusive"):
            known = labels.setdefault(found, [])
            known += [label] if label and label not in known else []

    names = _distinct({found: "+".join(known) or found.name for found, known in labels.items()})
    rows_by_label = Counter(label for known in labels.values() for label in known)
    shared = {
        "measure": measure,
        "device": design.device.name,
        "free_counters": settings.free_counters(plan, design),
    }
    scopes = []
    for number, (found, known) in enumerate(labels.items()):
        facts: dict[str, Any] = {"sources": tuple(label for label in known if label in nodes)}
        if len(known) == 1 and (node := nodes.get(known[0])):
            facts["op"] = node.op
            if rows_by_label[node.name] == 1:  # otherwise this row does an unknown share of the work
                whole = ("input_shapes", "output_shapes", "operations", "size_bytes")
                facts |= {field: getattr(node, field) for field in whole}
        scopes.append(
            Scope(number, Kind.LAYER, names[found], parallel=True, details=_details(found) | shared, **facts)
        )
    return scopes


def _distinct(names: dict[Range, str]) -> dict[Range, str]:
    """Where rows share a name, add what tells them apart: the function, else the PC, and the tile."""
    namesakes: dict[str, list[Range]] = {}
    for found, name in names.items():
        namesakes.setdefault(name, []).append(found)
    distinct = {}
    for name, group in namesakes.items():
        places = Counter((found.name, found.tile) for found in group)
        functions, tiles = {found.name for found in group}, {found.tile for found in group}
        for found in group:
            distinct[found] = (
                name
                + (f"/{found.name}" if len(functions) > 1 else "")
                + (f"/{found.start}" if places[found.name, found.tile] > 1 else "")
                + (f"@{found.tile}" if len(tiles) > 1 else "")
            )
    return distinct


def _details(found: Range) -> dict[str, Any]:
    end = found.last if found.stop is None else found.stop
    return {
        "location": f"{'' if found.typed else found.name + ', '}tile {found.tile}, PC {found.start}-{end}",
        "tile": list(found.tile),
        "start": found.start,
        "last": found.last,
        "stop": found.stop,
        "typed": found.typed,
    }
