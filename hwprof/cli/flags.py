"""Flags that several subcommands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from hwprof.model.errors import OptionError
from hwprof.model.released import BULK_BUDGET, FAST_BUDGET

Command = Callable[..., Any]

_SWITCH = {"is_flag": True, "default": None}
_PROBE_FLAGS: dict[str, dict[str, Any]] = {
    "scopes": {
        "metavar": "A,B",
        "help": "Of network, layer, tile, kernel; or all. [default: network,layer,tile]",
    },
    "levels": {"metavar": "A,B", "help": "Measure only the tile loops that fetch from these memories."},
    "counters": {"metavar": "A,B", "help": "Names from `hwprof counters`, or all. [default: cycles]"},
    "only": {"metavar": "PATTERN", "help": "Measure only layers whose name or source node matches."},
    FAST_BUDGET: {"type": int, "help": "The recorder's budget in fast memory; 0 for none."},
    BULK_BUDGET: {"type": int, "help": "The recorder's budget in bulk memory."},
    "summary": {"type": int, "metavar": "N", "help": "Keep only totals, and print them every N inferences."},
    "live": {**_SWITCH, "help": "Print as each layer begins and ends, to place a hang or a crash."},
    "checksums": {**_SWITCH, "help": "Take a checksum of each layer's outputs, for `hwprof diff`."},
    "stack": {**_SWITCH, "help": "Measure each core's use of its stack in each layer."},
    "marker": {**_SWITCH, "help": "Hold the port's marker pin high while measuring, for a power analyser."},
    "sample": {"type": int, "metavar": "N", "help": "Sample the program counter every N cycles (host: ns)."},
}


def target_flag(*, required: bool) -> Callable[[Command], Command]:
    """Add `-t TARGET`."""
    return click.option("-t", "--target", required=required, help="A name from `hwprof targets`.")


def probe_flags(function: Command) -> Command:
    """Add the flags that mirror `instrument`, and pass those that were given as one dict, `options`."""

    @functools.wraps(function)
    def collect(*arguments: Any, own: tuple[str, ...], **flags: Any) -> Any:
        options = {name: value for name in _PROBE_FLAGS if (value := flags.pop(name)) is not None}
        for pair in own:
            name, equals, value = pair.partition("=")
            if not equals or name in ("graph", "target", "registry", "platform"):
                raise OptionError(f"-O takes an option of the target as NAME=VALUE, not {pair!r}")
            options[name.replace("-", "_")] = value
        return function(*arguments, options=options, **flags)

    command = click.option(
        "-O", "--option", "own", multiple=True, metavar="NAME=VALUE", help="An option of the target's own."
    )(collect)
    for name, settings in reversed(_PROBE_FLAGS.items()):
        command = click.option("--" + name.replace("_", "-"), **settings)(command)
    return command


reader_flag = click.option(
    "--reader", metavar="NAME", help="Read the log as this format, if two could own it."
)
