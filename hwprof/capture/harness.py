"""The `Runtime:` and `Errors:` lines that Deeploy's test harness prints after an inference."""

import re

import attrs

from hwprof.model import Log

_LINE = re.compile(r"Runtime: (\d{1,16}) cycles|Errors: (\d{1,16}) out of (\d{1,16})(?!\d)", re.ASCII)


@attrs.frozen
class HarnessResult:
    """What the harness said about one inference. A line that is missing gives None."""

    runtime: int | None = None
    errors: int | None = None
    checked: int | None = None


def harness_results(log: Log, start: int = 0, stop: int | None = None) -> list[HarnessResult]:
    """Return the results between two positions of `log.text`, in order.

    Deeploy's runner repeats the `Runtime:` line, so an equal one with no `Errors:` of its own is dropped.
    """
    results: list[HarnessResult] = []
    for match in _LINE.finditer(log.text, start, len(log.text) if stop is None else stop):
        fields = (
            {"runtime": int(match[1])} if match[1] else {"errors": int(match[2]), "checked": int(match[3])}
        )
        if results and all(getattr(results[-1], name) is None for name in fields):
            results[-1] = attrs.evolve(results[-1], **fields)
        else:
            results.append(HarnessResult(**fields))
    return [
        result
        for previous, result in zip([None, *results], results, strict=False)
        if not (previous and result.errors is None and result.runtime == previous.runtime)
    ]
