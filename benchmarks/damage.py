"""Damage logs at random, and count those that then read differently with no warning.

Usage: python -m benchmarks.damage [--trials N] [--show] LOG...
"""

import argparse
import collections
import random
import re
import string
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import hwprof

Lines = list[str]


def _altered(line: str, chance: random.Random) -> str:
    at = chance.randrange(len(line.rstrip()))
    alphabet = string.digits if line[at].isdigit() else string.ascii_letters + string.digits + " "
    return line[:at] + chance.choice(alphabet.replace(line[at], "")) + line[at + 1 :]


def _start(line: str, chance: random.Random) -> str:
    return line[: chance.randrange(len(line.rstrip()))]


#: Each takes the lines from the damaged one on, and returns what is left in their place.
DAMAGE: dict[str, Callable[[Lines, random.Random], Lines]] = {
    "drop": lambda rest, chance: rest[1:],
    "drop several": lambda rest, chance: rest[chance.randint(2, 12) :],
    "repeat": lambda rest, chance: [rest[0], *rest],
    "swap": lambda rest, chance: [*rest[1:2], rest[0], *rest[2:]],
    "cut line": lambda rest, chance: [_start(rest[0], chance) + "\n", *rest[1:]],
    "cut file": lambda rest, chance: [_start(rest[0], chance)],
    "alter": lambda rest, chance: [_altered(rest[0], chance), *rest[1:]],
}


def damaged(text: str, trials: int) -> Iterator[tuple[str, int, str]]:
    """Yield `trials` copies of a log for each kind of damage: the kind, the line's number and the text."""
    lines = text.splitlines(keepends=True)
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for kind, damage in DAMAGE.items():
        chance = random.Random(kind)
        for at in chance.choices(filled, k=trials):
            yield kind, at + 1, "".join(lines[:at] + damage(lines[at:], chance))


def verdict(whole: hwprof.Profile, found: hwprof.Profile) -> str:
    """Return `flagged`, `same`, or what changed in silence: `figures`, or only `labels` such as names."""
    if not found.complete or _warnings(found) - _warnings(whole):
        return "flagged"
    if _figures(found) != _figures(whole):
        return "figures"
    return "same" if _labels(found) == _labels(whole) else "labels"


def _warnings(profile: hwprof.Profile) -> set[str]:
    return {re.sub(r"[\d,]+", "", note.text) for note in profile.notes if note.level != "info"}


def _figures(profile: hwprof.Profile) -> object:
    times = sorted(-1 if layer.duration is None else layer.duration for layer in profile.layers)
    return profile.unit, profile.duration, times, [run.errors for run in profile.runs]


def _labels(profile: hwprof.Profile) -> object:
    return [(layer.name, layer.scope.op, layer.scope.operations, layer.counters) for layer in profile.layers]


def main() -> None:
    """Print the counts for each log, and for all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=40, help="for each log and kind of damage")
    parser.add_argument(
        "--show", action="store_true", help="list the damage that changed a figure in silence"
    )
    arguments = parser.parse_args()
    totals = collections.Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "run.log")
        for path in arguments.logs:
            copy.write_bytes(path.read_bytes())
            whole, counts = hwprof.load(copy), collections.Counter[str]()
            for kind, line, text in damaged(path.read_text("utf-8"), arguments.trials):
                copy.write_text(text, "utf-8")
                try:
                    found = verdict(whole, hwprof.load(copy))
                except hwprof.LogError:
                    found = "refused"
                counts[found] += 1
                if arguments.show and found == "figures":
                    print(f"  {path.name}:{line}: {kind}")
            print(path.name, dict(sorted(counts.items())))
            totals += counts
    print(f"all {totals.total():,}:", dict(sorted(totals.items())))


if __name__ == "__main__":
    main()
