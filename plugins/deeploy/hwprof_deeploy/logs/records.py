"""What the readers find in a log. Each record has the number of its first line; None is a lost figure."""

import attrs


@attrs.frozen
class Loss:
    """Something that is missing or garbled."""

    line: int
    text: str
    #: It may have been a further tile of the node before it.
    maybe_tile: bool = False
    #: It was a block of counters, so the timer was reset.
    was_block: bool = False


@attrs.define
class Tile:
    """One tile of `--profileTiling`, or with a `count` above 1, the total of several."""

    line: int
    name: str
    level: str
    index: int | None
    double_buffered: bool = False
    operations: int | None = None
    #: It is in the wording of Deeploy 0.2.0, which has no headers and no totals.
    old: bool = False
    #: A header comes before it.
    opens_block: bool = False
    count: int = 1
    input_wait: int | None = None
    kernel: int | None = None
    output_wait: int | None = None
    total: int | None = None
    intact: bool = False


@attrs.frozen
class Block:
    """One node's `--profileMicrobenchmark` figures, by hwprof's names. Lost ones are left out."""

    line: int
    name: str
    values: dict[str, int]


@attrs.frozen
class Took:
    """One node's `--profileUntiled` line."""

    line: int
    name: str
    cycles: int | None
    #: Words come before its name, so it is probably the application's own print.
    in_sentence: bool = False


Record = Loss | Tile | Block | Took


@attrs.define
class Node:
    """All that one run printed about a node."""

    name: str
    #: By level, in order.
    tiles: dict[str, list[Tile]] = attrs.Factory(dict)
    block: Block | None = None
    took: Took | None = None
    #: More tiles may have followed the last that was read.
    cut: bool = False

    @property
    def line(self) -> int:
        """Where its first record is."""
        records = (self.block, self.took, *(tiles[0] for tiles in self.tiles.values()))
        return min(record.line for record in records if record)
