"""Small logs in the formats of Deeploy and AutoTiler, and what a test compares of a profile."""

import attrs

from hwprof import make_registry
from hwprof.analysis.checks.consistency import check
from hwprof.logs.parsing import parse
from hwprof.logs.reading import to_log

REGISTRY = make_registry()


def read(content, target=None):
    """Load text or bytes as the file `run.log`."""
    data = content.encode() if isinstance(content, str) else content
    return check(parse(REGISTRY, to_log(data, "run.log", target=target)))


def durations(profile):
    return {layer.name: layer.duration for layer in profile.layers}


def notes(profile, level):
    return "\n".join(note.text for note in profile.notes if note.level == level)


def everything(profile):
    """All of a profile, in a form that `==` compares."""
    return attrs.asdict(profile, value_serializer=lambda _, __, v: v.tolist() if hasattr(v, "tolist") else v)


def harness(body, runtime, errors=0):
    opening = "Initialized\nInput copied\n"
    return f"{opening}{body}Output:\nRuntime: {runtime} cycles\nErrors: {errors} out of 10 \n"


def tiles(node, *parts, level="L2", mode="SB", ops=0, first=0):
    """A block of `--profileTiling`, with a tile for each (pre, kernel, post)."""
    text = f"===== Profiling {node}_{level} =====\n"
    for index, (pre, kernel, post) in enumerate(parts, first):
        head, total = f"[{node}_{level}][{mode}][{ops} ops][Tile {index}]", pre + kernel + post
        shares = f"{100 * kernel / total:.1f}% Kernel + {100 - 100 * kernel / total:.1f}% Overhead"
        text += f"{head} Pre-Kernel :{pre:6} cycles \n{head} Kernel     :{kernel:6} cycles \n"
        text += f"{head} Post-Kernel:{post:6} cycles \n"
        text += f"{head} Total      :{total % 2**32:6} cycles ({shares}, {kernel} + {pre + post})\n"
    return text


def old_tiles(node, *parts, level="L2"):
    """The same in the wording of Deeploy 0.2.0; a kernel of None has no line."""
    return "".join(
        f"[{node}_{level}][SB][0 ops][Tile {index}] {label} took {cycles} cycles \n"
        for index, figures in enumerate(parts)
        for label, cycles in zip(("Input DMA", "Kernel", "Output DMA"), figures, strict=True)
        if cycles is not None
    )


def block(node, cycles, instructions=700, loads=90, stores=60, branches=50, taken=30, external=0):
    """A block of `--profileMicrobenchmark`."""

    def row(label, value, suffix=""):
        return f"{label + ':':21}{value:>10}{suffix}\n"

    def share(label, value, of):
        return row(label, value, f" ({100 * value / of:.2f}%)")

    return "".join(
        [
            f"\n=== Performance Statistics: {node} ===\n",
            row("Cycles", cycles),
            row("Instructions", instructions),
            row("IPC", f"{instructions / cycles:.3f}"),
            "\n--- Instruction Mix ---\n",
            share("Loads", loads, instructions),
            share("Stores", stores, instructions),
            share("Branches", branches, instructions),
            share("Taken Branches", taken, branches),
            share("Compressed (RVC)", 0, instructions),
            "\n--- Stalls & Hazards ---\n",
            row("Load Stalls", 11),
            row("Jump Stalls", 0),
            row("I-cache Misses", 120),
            row("TCDM Contentions", 0),
            "\n--- Memory Hierarchy ---\n",
            share("External Loads", external, loads),
            share("External Stores", 0, stores),
            row("Ext Load Cycles", external * 15, f" (avg: {15 if external else 0:.2f})"),
            row("Ext Store Cycles", 0, " (avg: 0.00)"),
            "=" * 40 + "\n\n",
        ]
    )


def table(*rows, shares=False, signed=False, total=True):
    """An AutoTiler table of (name, cycles, operations)."""
    sums = [sum(row[column] for row in rows) % 2**32 for column in (1, 2)]

    def line(name, cycles, operations):
        shown = [n - 2**32 if signed and n >= 2**31 else n for n in (cycles, operations)]
        of_cycles = f" Cyc%: {100 * cycles / sums[0]:5.1f}%," if shares else ""
        of_operations = f" Op%: {100 * operations / sums[1]:5.1f}%," if shares else ""
        counts = f"Cycles: {shown[0]:10},{of_cycles} Operations: {shown[1]:10},{of_operations}"
        return f"{name:>45}: {counts} Operations/Cycle: {operations / cycles:f}\n"

    return "".join(line(*row) for row in rows) + ("\n" + line("Total", *sums) if total else "")


CONV = tiles("conv", (30, 123456, 10), (20, 4000, 15), ops=9000)
DENSE = (
    tiles("dense", (5, 100, 5), (6, 200, 6), ops=64)
    + tiles("dense", (7, 300, 7), ops=64, first=2)
    + tiles("dense", (50, 340, 60), (51, 330, 61), level="L3", mode="DB", ops=64)
)
ROWS = (("S1_Conv2d_8x1x3x3", 41234, 72000), ("IO Wait", 517, 0), ("S2_SoftMax", 1675, 12))

#: One whole log of each format.
LOGS = {
    "tiling": harness(CONV + DENSE, 130000),
    "old tiling": harness(
        old_tiles("conv", (31, 457, 12), (23, 401, 15)) + old_tiles("add", (5, 67, 8)), 1100
    ),
    "untiled": harness("conv took 12345 cycles \n took 67 cycles \npool took 890 cycles \n", 29000),
    "microbenchmark": harness(block("conv", 2345) + block("add", 1234), 1500),
    "mixed": harness(CONV + block("conv", 99000) + tiles("add", (5, 67, 8)) + block("add", 1234), 1500),
    "runtime": harness("", 4321),
    "autotiler": table(*ROWS),
    "autotiler with shares": table(*ROWS, shares=True),
}
