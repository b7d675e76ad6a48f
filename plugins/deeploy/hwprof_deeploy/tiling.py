"""Marking the parts of Deeploy's tile loops as a tiling pass generates them."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from hwprof import Planner
from hwprof_deeploy.checks import require, unsupported
from hwprof_deeploy.marks import Marks, Site


@attrs.frozen(kw_only=True)
class Loop:
    """A tile loop that Deeploy generated."""

    level: str
    double_buffered: bool
    #: Bytes in and out for each tile of one inference, over all rounds of any outer loop.
    transfers: list[tuple[int, int]]
    #: By the names of the fields of `TileLoop`; empty if the loop is not measured.
    sites: dict[str, Site]


def generators(step: Any) -> dict[str | None, Any]:
    """Return the loop generators in a pass by attribute name, where None is the pass itself."""
    from Deeploy.TilingExtension.CodeTransformationPasses.TilingCodeGeneration import TilingCodeGeneration

    members: dict[str | None, Any] = {None: step}
    members.update(vars(step).items())
    return {name: member for name, member in members.items() if isinstance(member, TilingCodeGeneration)}


def watched(step: Any, planner: Planner, marks: Marks, found: Callable[[Loop], None]) -> Any:
    """Return a copy of a tiling pass that marks the loops that `planner` selects and reports them all."""
    own = copy.copy(step)
    for name, generator in generators(step).items():
        if name is not None:
            setattr(own, name, copy.copy(generator))
        _watch(own if name is None else getattr(own, name), planner, marks, found)
    return own


def _watch(generator: Any, planner: Planner, marks: Marks, found: Callable[[Loop], None]) -> None:
    require(generator, "_tilingLoop", "_openTileLoopTemplate", "generateAllTilingCode")
    require(generator, "externalMemory", "bufferCount")
    generate_loop, assemble = generator._tilingLoop, generator.generateAllTilingCode
    double_buffered = generator.bufferCount > 1
    sites: dict[str, Site] = {}

    def on_loop(context: Any, block: Any, constraint: Any, schedule: Any, variables: Any, fields: Any) -> Any:
        if planner.selects_level(generator.externalMemory):
            parts = ["setup", "tile", "input_wait", "compute", "output_wait"]
            parts += ["first_fetch", "final_wait"] if double_buffered else []
            sites.update((part, marks.site()) for part in parts)
        require(schedule, "inputLoadSchedule", "outputLoadSchedule")
        transfers = [
            (_size_bytes(context, fields, inputs), _size_bytes(context, fields, outputs))
            for inputs, outputs in zip(schedule.inputLoadSchedule, schedule.outputLoadSchedule, strict=False)
        ]
        level = generator.externalMemory
        found(Loop(level=level, double_buffered=double_buffered, transfers=transfers, sites=sites))
        return generate_loop(context, block, constraint, schedule, variables, fields)

    def on_assemble(block: Any, facts: Any, *statements: list[Any]) -> Any:
        if not sites and "kernel" not in planner.options.scopes:
            return assemble(block, facts, *statements)
        if len(statements) != 6 or statements[2][0].template is not generator._openTileLoopTemplate:
            raise unsupported("its tile loops are assembled from other parts")
        if not sites:
            ingress, egress, *others = statements
            return assemble(block, facts, ingress, [marks.after_fork(), *egress], *others)
        return assemble(block, facts, *_marked(sites, *statements))

    generator._tilingLoop, generator.generateAllTilingCode = on_loop, on_assemble


def _marked(sites: Mapping[str, Site], *statements: list[Any]) -> tuple[list[Any], ...]:
    ingress, egress, (loop_header, *buffer_choice), close_loop, setup, teardown = statements
    tile, input_wait, compute = sites["tile"], sites["input_wait"], sites["compute"]

    def around(part: str, inside: list[Any]) -> list[Any]:
        return [sites[part].begin, *inside, sites[part].end]

    if "first_fetch" in sites:  # with two buffers, the first fetch and the last wait lie outside the loop
        setup = around("setup", []) + around("first_fetch", setup)
        teardown = around("final_wait", teardown)
    else:
        setup = around("setup", setup)
    return (
        [*ingress, input_wait.end, compute.begin],
        [compute.end, *around("output_wait", egress), tile.end],
        [loop_header, tile.begin, input_wait.begin, *buffer_choice],
        close_loop,
        setup,
        teardown,
    )


def _size_bytes(context: Any, fields: Mapping[str, Any], rectangles: Mapping[str, Any]) -> int:
    bits = (
        math.prod(map(int, rectangle.dims)) * context.lookup(fields[tensor])._type.referencedType.typeWidth
        for tensor, rectangle in rectangles.items()
    )
    return sum(-(-size // 8) for size in bits)
