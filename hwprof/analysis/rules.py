"""The rules behind the findings. Each looks at one layer, and is silent about what was not measured."""

import statistics
from collections.abc import Callable, Iterator

import attrs

from hwprof.analysis.breakdown import Breakdown, Entry
from hwprof.analysis.sums import ratio
from hwprof.model import Kind

#: A layer waits if this much of its time goes to one level's transfers.
WAITING_SHARE = 0.2
#: Starting and awaiting a tile's transfers costs a few hundred cycles, however little they move.
SMALL_TILE_CYCLES, MANY_TILES = 1000, 8
UNEVEN_BALANCE = 0.85
#: A core idles if it is active for less than this much of the busiest core's cycles.
IDLE_CORE = 0.8
STALL_SHARE = 0.1
#: Similar layers have one operator, and differ by at most this factor in operations and in operations a byte.
SIMILAR_FACTOR = 4
SLOW_FACTOR = 2
#: A shorter layer, as a share of the longest, is not compared with others.
NEGLIGIBLE = 0.01


@attrs.frozen
class Problem:
    """A kind of finding, and what to try next."""

    rule: str
    title: str
    advice: str


@attrs.frozen
class Symptom:
    """A problem in one layer. `stake` is the most time that solving it could save."""

    problem: Problem
    stake: int
    evidence: str


def waiting(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """A large part of the layer goes to transfers from and to one memory."""
    loops = {tile.scope.level: tile for tile in _loops(program, layer)}
    for level, waited in layer.figures.waits.items():
        share = ratio(waited, layer.figures.duration) or 0
        if share < WAITING_SHARE or level not in loops or _is_small(program, loops[level]):
            continue
        doubled = loops[level].scope.double_buffered
        advice = (
            f"Keep these tensors in a nearer memory than {level}, or move fewer bytes (narrower types, fused "
            "layers). Double buffering helps only where there are several tiles and enough compute to hide behind."
        )
        yield Symptom(
            Problem("waiting", f"Waiting on {level} transfers", advice),
            waited,
            f"waits for {share:.0%} of its time, {'despite' if doubled else 'without'} double buffering",
        )


def small_tiles(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """Many tiles, each so short that their fixed cost outweighs the compute."""
    for tile in _loops(program, layer):
        if _is_small(program, tile):
            total, calls, compute = (
                tile.figures.duration or 0,
                tile.figures.calls or 1,
                _compute(program, tile),
            )
            advice = "Give the tiler more of the inner memory, so that it makes fewer and larger tiles."
            yield Symptom(
                Problem("small_tiles", "Tiles too small for their overhead", advice),
                total - (compute or 0),
                f"has {calls:,} {tile.scope.level or 'inner'} tiles of {total // calls:,} cycles, "
                f"of which {(compute or 0) // calls:,} are compute",
            )


def idle_double_buffering(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """A double-buffered loop has one tile, so no transfer runs beside any compute."""
    for tile in _loops(program, layer):
        around = program.entry(int(program.tree.parent[tile.nodes[0]]))
        waited, compute = layer.figures.waits.get(tile.scope.level or ""), _compute(program, tile)
        if not (tile.scope.double_buffered and waited and compute and tile.figures.calls):
            continue
        if tile.figures.calls == around.figures.calls and waited >= WAITING_SHARE * (
            layer.figures.duration or 0
        ):
            advice = (
                "With one tile there is nothing to overlap. Split the layer into several tiles, "
                "or use single buffering and free the second buffer."
            )
            yield Symptom(
                Problem("double_buffering", "Double buffering that hides nothing", advice),
                min(waited, compute),
                f"has one {tile.scope.level} tile, and waits {waited:,} beside {compute:,} of compute",
            )


def unbalanced_cores(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """Some cores are active for much less than the busiest. Elapsed time would hide this behind barriers."""
    balance = layer.figures.balance
    if balance is None or balance >= UNEVEN_BALANCE or program.profile.unit == "ns":
        return
    active = [core.counters["active_cycles"] for core in layer.figures.cores]
    idle = [cycles for cycles in active if cycles < IDLE_CORE * max(active)] or [min(active)]
    advice = (
        "Make the dimension that the kernel splits a multiple of the core count, in each tile, "
        "or use a kernel that splits another dimension."
    )
    yield Symptom(
        Problem("unbalanced_cores", "Idle or unbalanced cores", advice),
        round(max(active) * (1 - balance)),
        f"has {len(idle)} of {len(active)} cores active for {statistics.mean(idle) / max(active):.0%} "
        f"of the busiest core's {max(active):,} cycles",
    )


def inserted_transposes(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """The compiler added a transpose to reach the layout that a kernel needs."""
    if layer.scope.inserted and layer.scope.op == "Transpose" and layer.figures.duration:
        advice = "Export the model in the layout that the kernels use, or keep one layout between layers."
        yield Symptom(
            Problem("transposes", "Transposes that the compiler inserted", advice),
            layer.figures.duration,
            f"takes {layer.figures.duration:,}",
        )


_STALLS = {
    "icache_stalls": Problem(
        "icache_stalls",
        "Instruction-cache stalls",
        "Shrink the kernel's inner loop (less unrolling and inlining), or give each call more work.",
    ),
    "load_stalls": Problem(
        "load_stalls",
        "Load stalls",
        "Unroll the inner loop so that a load is not used at once, and keep its data in the nearest memory.",
    ),
}


def stalls(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """The cores, or without kernel scopes the master, stall for much of their time."""
    if program.profile.unit == "ns":
        return
    figures = layer.figures
    cores = [(core.counters, core.duration) for core in figures.cores] or [
        (figures.counters, figures.duration)
    ]
    for name, problem in _STALLS.items():
        # Only the busiest core's stalls hold the layer up.
        counters, elapsed = max(cores, key=lambda core: core[0].get("active_cycles", core[1]) or 0)
        share = ratio(counters.get(name), counters.get("active_cycles", elapsed)) or 0
        if share >= STALL_SHARE:
            where = "its busiest core's" if figures.cores else "the master's"
            yield Symptom(problem, counters[name], f"stalls for {share:.0%} of {where} cycles")


def slow_for_its_kind(program: Breakdown, layer: Entry) -> Iterator[Symptom]:
    """The layer computes far more slowly than at least two similar ones."""
    rate, time = _rate(layer), layer.figures.kernel or layer.figures.duration or 0
    if not rate or not layer.scope.op or time < NEGLIGIBLE * program.longest_layer:
        return
    rates = [
        other_rate
        for other in program.layers
        if other is not layer and _similar(layer, other) and (other_rate := _rate(other))
    ]
    if len(rates) >= 2 and (usual := statistics.median(rates)) >= SLOW_FACTOR * rate:
        advice = (
            "Compare its shapes and kernel with theirs: odd sizes, padding or strides may take a slow path."
        )
        each = "ns" if program.profile.unit == "ns" else "cycle"
        yield Symptom(
            Problem("slow_layer", "Far slower than similar layers", advice),
            round(time * (1 - rate / usual)),
            f"computes {rate:.3g} operations per {each}; {len(rates)} similar layers reach {usual:.3g}",
        )


RULES: tuple[Callable[[Breakdown, Entry], Iterator[Symptom]], ...] = (
    waiting,
    small_tiles,
    idle_double_buffering,
    unbalanced_cores,
    inserted_transposes,
    stalls,
    slow_for_its_kind,
)


def _loops(program: Breakdown, layer: Entry) -> list[Entry]:
    return program.parts(layer, Kind.TILE)


def _compute(program: Breakdown, tile: Entry) -> int | None:
    return next((part.figures.duration for part in program.parts(tile, Kind.COMPUTE)), None)


def _is_small(program: Breakdown, tile: Entry) -> bool:
    total, calls = tile.figures.duration, tile.figures.calls
    if not total or not calls or calls < MANY_TILES or program.profile.unit == "ns":
        return False
    compute = _compute(program, tile)
    return compute is not None and total < SMALL_TILE_CYCLES * calls and compute < total / 2


def _rate(layer: Entry) -> float | None:
    """Operations for each unit of kernel time, so that waiting is not blamed twice."""
    return ratio(layer.figures.operations, layer.figures.kernel or layer.figures.duration)


def _similar(one: Entry, other: Entry) -> bool:
    def near(a: float | None, b: float | None) -> bool:
        return a is not None and b is not None and max(a, b) <= SIMILAR_FACTOR * min(a, b)

    a, b = one.scope, other.scope
    return (
        a.op == b.op
        and (one.figures.kernel is None) == (other.figures.kernel is None)
        and near(a.operations, b.operations)
        and near(ratio(a.operations, a.size_bytes), ratio(b.operations, b.size_bytes))
    )
