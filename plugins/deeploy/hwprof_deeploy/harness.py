"""The `Runtime:` and `Errors:` lines that Deeploy's test harness prints after an inference."""

import itertools
import re

import attrs

from hwprof import HarnessResult, Log, Note

# MemPool's harness prints a line for each core, in which a comma follows; those are not runs.
_LINE = re.compile(
    r"Runtime: (\d{1,16}) cycles(?!, )|Errors: (\d{1,16}) out of (?:(\d{1,16})(?=[ \t\n]))?", re.ASCII
)
_COUNT = r"[^\s%]{0,12}[^\s\d%][^\s%]{0,12}"  # `%u` is the harness's source, quoted by a compiler
_GARBLED = re.compile(
    rf"Runtime: (?=\S{{0,12}}\d)(?:{_COUNT} cycles|\d+(?:[^\s\d]?| \d+ | [^\s\d])cycles|\d+ ?c?y?c?l?e?\Z)"
    rf"|Errors: (?:{_COUNT} out of |\d+ ?o?u?t? ?o?f?\Z)",
    re.ASCII,
)
_LISTED_LOSSES = 10


def harness_results(log: Log, start: int = 0, stop: int | None = None) -> list[HarnessResult]:
    """Return the results between two positions of `log.text`, in order.

    Deeploy's runner repeats the `Runtime:` line, so an equal one with no `Errors:` of its own is dropped.
    """
    results: list[HarnessResult] = []
    errors_first = False  # as on Snitch, where the repeat must not be paired with the next run's `Errors:`
    for match in _LINE.finditer(log.text, start, len(log.text) if stop is None else stop):
        last = results[-1] if results else None
        if match[1]:
            runtime = int(match[1])
            if last and last.runtime is None:
                results[-1], errors_first = attrs.evolve(last, runtime=runtime), True
            elif not (last and errors_first and last.runtime == runtime):
                results.append(HarnessResult(runtime))
                errors_first = False
        else:
            counts = {"errors": int(match[2]), "checked": int(match[3]) if match[3] else None}
            if last and last.errors is None:
                results[-1] = attrs.evolve(last, **counts)
            else:
                results.append(HarnessResult(**counts))
    return [
        result
        for previous, result in zip([None, *results], results, strict=False)
        if not (previous and result.errors is None and result.runtime == previous.runtime)
    ]


def harness_losses(log: Log) -> list[Note]:
    """Report the harness's lines whose number is garbled or cut short, which `harness_results` skips."""
    notes = []
    for match in itertools.islice(_GARBLED.finditer(log.text), _LISTED_LOSSES):
        line, label = log.text.count("\n", 0, match.start()) + 1, match[0].partition(" ")[0]
        notes.append(Note(f"{log.name}:{line}: the `{label}` line is garbled or cut short", "loss"))
    return notes
