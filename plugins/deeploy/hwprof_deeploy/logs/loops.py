"""A node's tiles as nested loops, with a stand-in for each tile that is lost."""

from collections.abc import Iterable, Sequence

import attrs

from hwprof_deeploy.logs.records import Loss, Node, Tile


@attrs.frozen
class Loops:
    """The tiles of the outermost level, each with the L2 tiles that ran as its kernel."""

    tiles: list[tuple[Tile, list[Tile]]]
    losses: list[Loss]

    @property
    def duration(self) -> int | None:
        """The node's time. An L3 tile contains its L2 tiles, so only the outermost level counts."""
        return total(tile.total for tile, _ in self.tiles)


def total(figures: Iterable[int | None]) -> int | None:
    """Add figures, unless one is lost."""
    result = 0
    for figure in figures:
        if figure is None:
            return None
        result += figure
    return result


def nest(node: Node) -> Loops:
    """Deeploy prints a block of L2 tiles for each L3 tile, then the block of L3 tiles."""
    losses: list[Loss] = []
    levels = [_numbered(node.tiles[level], losses) for level in sorted(node.tiles, reverse=True)]
    outer, inner = levels[0], levels[1] if len(levels) > 1 else []
    last = outer[-1]
    blocks: list[list[Tile]] = []
    for tile in inner or outer:
        if tile.opens_block or not blocks:
            blocks.append([])
        blocks[-1].append(tile)

    count = sum(tile.count for tile in outer)
    if not inner:
        if len(blocks) > 1 or (last.old and last.level == "L3"):
            other = "L3" if last.level == "L2" else "L2"
            losses.append(Loss(last.line, f"the {other} tiles of {node.name!r} are missing"))
        if (len(blocks) > 1 or (node.cut and not node.block)) and last.index is not None:
            outer.append(_stand_in(last, 1))
        return Loops([(tile, []) for tile in outer], losses)

    if not last.old and count != len(blocks):
        found = f"{count} L3 tiles but {len(blocks)} blocks of L2 tiles"
        losses.append(Loss(last.line, f"{node.name!r} has {found}, so tiles or headers are missing"))
    if count < len(blocks) or (last.old and node.cut):
        outer.append(_stand_in(last, max(len(blocks) - count, 1)))
    if len(outer) == len(blocks) == sum(tile.count for tile in outer) and not last.old:
        return Loops(list(zip(outer, blocks, strict=True)), losses)
    return Loops([(_merged(outer, inner), inner)], losses)


def _numbered(tiles: Sequence[Tile], losses: list[Loss]) -> list[Tile]:
    """Tile numbers rise by one from 0, also from one block of L2 tiles to the next."""
    result = []
    expected = 0
    for tile in tiles:
        if tile.index is None:  # a header that no tile follows
            result.append(tile)
            continue
        if tile.index != expected:
            missing = tile.index - expected
            what = f"{missing:,} missing before" if missing > 0 else "a number repeats at"
            losses.append(Loss(tile.line, f"{tile.level} tiles of {tile.name!r}: {what} tile {tile.index}"))
            result.append(_stand_in(tile, max(missing, 1)))
        result.append(tile)
        expected = tile.index + 1
    return result


def _stand_in(like: Tile, count: int) -> Tile:
    return Tile(like.line, like.name, like.level, None, like.double_buffered, old=like.old, count=count)


def _merged(outer: Sequence[Tile], inner: Sequence[Tile]) -> Tile:
    """Add up L3 tiles, when nothing shows which L2 tiles ran in which."""
    tile = attrs.evolve(
        outer[0],
        index=outer[0].index if len(outer) == 1 else None,
        count=sum(part.count for part in outer),
        input_wait=total(part.input_wait for part in outer),
        kernel=total(part.kernel for part in outer),
        output_wait=total(part.output_wait for part in outer),
        total=total(part.total for part in outer),
    )
    if tile.old:  # Deeploy 0.2.0 does not time the kernel of an L3 tile
        tile.kernel = total(part.total for part in inner)
        tile.total = total((tile.input_wait, tile.kernel, tile.output_wait))
    return tile
