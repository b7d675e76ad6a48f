"""What each column of an export holds, and in which unit. No unit is guessed."""

import re
from collections.abc import Sequence
from typing import Literal

import attrs

from hwprof import LogError

Quantity = Literal["time", "power", "current", "voltage", "pin", "pins"]

_BASE: dict[Quantity, str] = {"time": "s", "power": "w", "current": "a", "voltage": "v"}
_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "\u00b5": 1e-6, "\u03bc": 1e-6, "n": 1e-9}
_SPELT = {
    **dict.fromkeys(("seconds", "second", "secs", "sec"), "s"),
    **{"milli": "m", "micro": "u", "nano": "n", "watts": "w", "watt": "w", "volts": "v", "volt": "v"},
    **dict.fromkeys(("amperes", "ampere", "amps", "amp"), "a"),
}
_WORDS: dict[str, Quantity] = {
    **dict.fromkeys(("time", "timestamp", "timestamps", "t"), "time"),
    **dict.fromkeys(("power", "p"), "power"),
    **dict.fromkeys(("current", "i"), "current"),
    **dict.fromkeys(("voltage", "v", "u"), "voltage"),
}
_UNIT = re.compile(r"(?P<name>.*?) ?(?:[(\[] ?(?P<inside>[^()\[\]]*?) ?[)\]]|[ _/](?P<last>[^ _/]+))")
_PIN = re.compile(r"(?<![a-z])(marker|trigger|sync|pin|gpio?|digital|d(?=\d$))[ _]?\d*(?![a-z])")
#: Joulescope's waveforms are `DEVICE.i`, and pyjls writes `DEVICE.current`. All are in SI units.
_JOULESCOPE = re.compile(r".+\.([ivp0-3T]|current|voltage|power|gpi\[\d\]|trigger_in)")
_JOULESCOPE_STATISTICS = ["time", "current", "voltage", "power", "charge", "energy"]
_EXAMPLE = "--power-columns time_s,current_ma,marker (and - for a column to skip)"


@attrs.frozen
class Column:
    """A column that is read. `pins` is the PPK2's eight in one cell."""

    position: int
    heading: str
    quantity: Quantity
    #: What one unit of it is in seconds, watts, amperes or volts; None if the heading does not say.
    scale: float | None = 1.0


def is_header(cells: Sequence[str]) -> bool:
    """Whether a row names a time and something else."""
    found = (_describe(position, cell, False) for position, cell in enumerate(cells))
    return sum(map(bool, cells)) > 1 and any(column and column.quantity == "time" for column in found)


def interpret(headings: Sequence[str], name: str, *, commented: bool = False) -> list[Column]:
    """Return the time, at most one column of each other quantity, and the pins. Power replaces the rest."""
    joulescope = commented and (
        list(headings) == _JOULESCOPE_STATISTICS or any(map(_JOULESCOPE.fullmatch, headings))
    )
    found = [each for at, heading in enumerate(headings) if (each := _describe(at, heading, joulescope))]
    kinds = {column.quantity for column in found}
    if "time" not in kinds:
        raise LogError(f"{name}: no column is the time; name them, as in {_EXAMPLE}")
    wanted: tuple[Quantity, ...] = ("time", "power") if "power" in kinds else ("time", "current", "voltage")
    chosen = [_only([c for c in found if c.quantity == kind], name) for kind in wanted if kind in kinds]
    pins = [column for column in found if column.quantity == "pins"]
    singles = (c for c in found if c.quantity == "pin" and not (pins and re.fullmatch(r"D\d", c.heading)))
    return [*chosen, *pins, *singles]


def _only(columns: list[Column], name: str) -> Column:
    # An Otii also has channels for its expansion port.
    columns = [column for column in columns if "main" in column.heading.lower()] or columns
    columns = [column for column in columns if column.scale] or columns
    if len(columns) > 1:
        names = " and ".join(repr(column.heading) for column in columns)
        raise LogError(f"{name}: {names} are each a {columns[0].quantity}; choose one, as in {_EXAMPLE}")
    (column,) = columns
    if "utc" in column.heading.lower():
        raise LogError(f"{name}: {column.heading!r} is the time of day; export relative timestamps")
    if column.scale is None:
        raise LogError(
            f"{name}: the unit of the column {column.heading!r} is missing or ambiguous; "
            f"state it in the header, or as in {_EXAMPLE}"
        )
    return column


def _describe(position: int, heading: str, joulescope: bool) -> Column | None:
    if heading == "D0-D7":
        return Column(position, heading, "pins")
    if joulescope:
        signal = heading.rpartition(".")[2]
        if re.fullmatch(r"[0-3T]|gpi\[\d\]|trigger_in", signal):
            return Column(position, heading, "pin")
        return Column(position, heading, _WORDS[signal]) if signal in _WORDS else None
    text = " ".join(heading.split())[:200]
    if _PIN.search(text.lower()):
        return Column(position, heading, "pin")
    split = _UNIT.fullmatch(text)
    readings = [(split["name"], split["inside"] or split["last"] or "")] if split else []
    for label, unit in (*readings, (text, "")):
        words = re.findall(r"[^\W\d_]+", label.lower())
        last = words[-1] if words else ""
        if last in _WORDS and (len(last) > 1 or len(words) == 1):
            quantity = _WORDS[last]
            return Column(position, heading, quantity, _scale(unit, _BASE[quantity]))
    return None


def _scale(unit: str, base: str) -> float | None:
    if re.fullmatch("M.", unit):  # mega, or a heading in capitals
        return None
    short = re.sub("|".join(_SPELT), lambda word: _SPELT[word[0]], unit.lower())
    return _PREFIXES.get(short[:-1]) if short.endswith(base) else None
