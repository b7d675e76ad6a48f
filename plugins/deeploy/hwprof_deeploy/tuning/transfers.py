"""Finding out, before any code is generated, whether Deeploy can move a layer's tiles."""

import math
from collections.abc import Mapping
from typing import Any

from hwprof_deeploy.tuning.choice import Unfit
from hwprof_deeploy.tuning.layer import Shape, TiledLayer


def overflows(layer: TiledLayer, tiles: Mapping[str, Shape], context: Any) -> dict[str, int]:
    """Return the elements of each tensor's largest transfer, where those are more than its tile has.

    For some strided convolutions, Deeploy fetches rows and columns that its solver leaves no room for. Raise
    Unfit for tiles that would stop the generator.
    """
    from Deeploy.TilingExtension.TilingCodegen import HyperRectangle, minimizeRectangle, padOffset, padShape

    fields = dict(layer.binding.mapper.parser.operatorRepresentation)
    tensors = {tensor.name: tensor for tensor in layer.tensors}
    outlines: dict[str, Shape] = {}
    largest: dict[str, int] = {}
    try:
        for field, rectangle in _rectangles(layer, tiles, context, fields):
            tensor = tensors[fields[field]]
            largest[tensor.name] = max(largest.get(tensor.name, 0), int(math.prod(rectangle.dims)))
            rank = max(len(rectangle.dims), len(tensor.shape))
            padded = HyperRectangle(padOffset(rectangle.offset, rank), padShape(rectangle.dims, rank))
            outline = minimizeRectangle(padded, padShape(tensor.shape, rank))[1]
            if outlines.setdefault(field, outline) != outline:
                raise Unfit(f"Deeploy cannot move these tiles of {tensor.name} in one loop")
    except (AssertionError, ValueError, IndexError, ZeroDivisionError, RuntimeError) as error:
        raise Unfit(f"Deeploy cannot cut these tiles: {error}") from error
    return {name: count for name, count in largest.items() if count > math.prod(tiles[name])}


def _rectangles(
    layer: TiledLayer, tiles: Mapping[str, Shape], context: Any, fields: Mapping[str, Any]
) -> list[tuple[str, Any]]:
    """Return every transfer of the outermost loop, with the field of the template that names its tensor."""
    from Deeploy.TilingExtension.MemoryConstraints import (
        MemoryConstraint,
        NodeMemoryConstraint,
        TensorMemoryConstraint,
    )

    assert layer.output is not None
    solution = NodeMemoryConstraint()
    for tensor in layer.tensors:
        placed = TensorMemoryConstraint(tensor.name, {}, context)
        for level in tensor.path:
            shape = tensor.shape if level == tensor.path[0] else tiles[tensor.name]
            constraint = MemoryConstraint(level, math.prod(shape))
            constraint.shape = shape
            if level != tensor.path[0]:
                constraint.addrSpace = (0, tensor.size_bytes(shape))
            placed.addMemoryConstraint(constraint)
        solution.addTensorConstraint(placed, "output" if tensor is layer.output else "input")
    cutter = layer.binding.mapper.binder.template.tileConstraint
    try:
        _, schedules = cutter.wrapTilingSolution(solution, layer.output.path[1], context, fields)
    except KeyError:  # it asks for a tensor that is not on this path, so only generating can tell
        return []
    steps = [step for each in schedules for step in (*each.inputLoadSchedule, *each.outputLoadSchedule)]
    return [pair for step in steps for pair in step.items()]
