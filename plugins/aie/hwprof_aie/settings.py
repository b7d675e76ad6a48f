"""The plugin's options, checked."""

import difflib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from hwprof import OptionError, Plan
from hwprof_aie.design import Design, read_design
from hwprof_aie.devices import named_device


def path_option(plan: Plan, name: str) -> Path | None:
    """Return an option that names a file or folder."""
    value = plan.options.plugin[name]
    if not isinstance(value, str | None) or value == "" or "\0" in (value or ""):
        raise OptionError(f"the option {name} takes a path, not {value!r}")
    return None if value is None else Path(value)


def design_of(plan: Plan) -> Design:
    """Read the build that the options name."""
    named = plan.options.plugin["device"]
    device = None if named is None else named_device(named)
    if build := path_option(plan, "build"):
        return read_design(build, device)
    if device is None:
        raise OptionError(
            "the option build must name a Work folder, an mlir-aie folder, an ELF file or a map"
        )
    return Design(device)


def clock_hz(plan: Plan, design: Design) -> int | None:
    """Return the frequency that the user or the design states."""
    stated = plan.options.plugin["clock_hz"]
    if stated is None:
        return design.metadata.clock_hz if design.metadata else None
    if not isinstance(stated, int | float) or not 1e6 <= stated < 1e10:
        raise OptionError(f"the option clock_hz takes a frequency in Hz, such as 1.25e9, not {stated!r}")
    return round(stated)


def free_counters(plan: Plan, design: Design) -> list[int]:
    """Return the core counters that may be used, in order of preference."""
    given = plan.options.plugin["free_counters"]
    if given is None:
        return list(design.device.free_counters)
    if not isinstance(given, list) or not given or not {*map(str, given)} <= {"0", "1", "2", "3"}:
        raise OptionError(f"the option free_counters takes a list of numbers from 0 to 3, not {given!r}")
    return list(dict.fromkeys(map(int, given)))


def labelled(plan: Plan, option: str) -> list[tuple[str | None, str]]:
    """Return the entries of a list of `value` and `label=value`, or of a mapping, that `only` selects."""
    given = plan.options.plugin[option] or []
    entries: list[tuple[str | None, Any]]
    if isinstance(given, dict):
        lists = {
            label: value if isinstance(value, list) and value else [value] for label, value in given.items()
        }
        entries = [(label, value) for label, values in lists.items() for value in values]
    elif isinstance(given, list) and all(isinstance(entry, str) for entry in given):
        parts = (entry.rpartition("=") for entry in given)
        entries = [(label.strip() if equals else None, value.strip()) for label, equals, value in parts]
    else:
        entries = [(None, None)]
    if not all(label != "" and isinstance(value, str) and value for label, value in entries):
        raise OptionError(f"the option {option} takes a list of names, or a mapping to names, not {given!r}")
    patterns = plan.options.only or ("*",)
    return [
        (label, value)
        for label, value in dict.fromkeys(entries)
        if any((label or value) == pattern or fnmatchcase(label or value, pattern) for pattern in patterns)
    ]


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a question that offers the nearest of `known`, or nothing."""
    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""
