"""Limits that a profile must keep: on its latency, a level of memory, or a metric such as energy."""

import math
import re

import attrs

from hwprof.analysis.aggregate.program import Breakdown
from hwprof.model.errors import OptionError, unknown

LATENCY = "latency"
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_BYTES = {"B": 1, "kB": 1000, "KiB": 1 << 10, "MB": 1_000_000, "MiB": 1 << 20}
_FORM = re.compile(
    r"(?P<name>.+)=(?P<plus>\+?)(?P<limit>\d+(?:\.\d+)?(?:e[+-]?\d{1,2})?) ?(?P<unit>%|[A-Za-z]*)"
)


@attrs.frozen
class Budget:
    """The most that a quantity may be. With the unit `%`, the most that it may grow."""

    name: str
    limit: float
    unit: str = ""


@attrs.frozen
class Spending:
    """A budget, and what a profile makes of it. A quantity that was not measured does not keep it."""

    kept: bool
    text: str


def parse_budget(text: str) -> Budget:
    """Read `NAME=LIMIT`, with a unit or as `+N%`."""
    match = _FORM.fullmatch(text.strip())
    if (
        match is None
        or bool(match["plus"]) != (match["unit"] == "%")
        or not math.isfinite(float(match["limit"]))
    ):
        raise OptionError(f"--budget takes NAME=LIMIT, such as latency=2.5ms or latency=+3%, not {text!r}")
    return Budget(match["name"], float(match["limit"]), match["unit"])


def spend(budget: Budget, program: Breakdown, before: Breakdown | None = None) -> Spending:
    """Hold a program to a budget. One in percent is measured from the program `before`."""
    value, unit, factors = _quantity(budget.name, program)
    if budget.unit == "%":
        if before is None:
            raise OptionError(f"a budget of +{budget.limit:g}% needs an old profile: use `hwprof diff`")
        if _estimated(budget.name, before) != _estimated(budget.name, program):
            return Spending(False, f"{budget.name} is an estimate in one profile, and measured in the other")
        base = _quantity(budget.name, before)[0]
        limit = None if base is None else base * (100 + budget.limit) / 100
    elif budget.unit in ("", unit):
        limit = budget.limit
    elif budget.unit in factors:
        limit = round(budget.limit * factors[budget.unit], 6)
    else:
        hint = "; give --clock-mhz" if budget.unit in _SECONDS and unit == "cycles" else ""
        raise OptionError(f"{budget.name} is in {unit}, so its budget cannot be in {budget.unit}{hint}")
    if value is None or limit is None:
        return Spending(False, f"{budget.name} was not measured, so its budget cannot be checked")
    where = "within" if value <= limit else "above"
    verb = "is estimated at" if _estimated(budget.name, program) else "is"
    return Spending(
        value <= limit, f"{budget.name} {verb} {value:,.12g} {unit}, {where} its budget of {limit:,.12g}"
    )


def _estimated(name: str, program: Breakdown) -> bool:
    if name.lower() == LATENCY:
        return program.profile.estimated
    return any(metric.estimated for metric in program.metrics if metric.name == name)


def _quantity(name: str, program: Breakdown) -> tuple[float | None, str, dict[str, float]]:
    """Return a quantity, its unit, and how much of that each other unit is."""
    profile, whole = program.profile, program.root.figures
    if name.lower() == LATENCY:
        if profile.unit == "ns":  # the slowest run of a shared machine is the scheduler's doing
            return whole.duration, "ns", {unit: size * 1e9 for unit, size in _SECONDS.items()}
        hertz = profile.clock_hz if profile.unit == "cycles" else None
        factors = {unit: size * hertz for unit, size in _SECONDS.items()} if hertz else {}
        return whole.maximum if program.tree.has_network or whole.duration else None, profile.unit, factors
    for level in profile.memory:
        if level.name.lower() == name.lower():
            return level.reserved_bytes, "bytes", dict(_BYTES)
    for metric in program.metrics:
        if metric.name == name:
            return whole.metrics.get(name), metric.unit, {}
    known = [LATENCY, *(level.name for level in profile.memory), *(each.name for each in program.metrics)]
    raise unknown("budget for this profile", name, known)
