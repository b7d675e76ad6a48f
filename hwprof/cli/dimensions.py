"""`--dim`, for the subcommands that read a model."""

import re
from collections.abc import Sequence

import click

from hwprof.model.errors import OptionError


def _parse(_context: click.Context, _flag: click.Parameter, given: Sequence[str]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for pair in given:
        match = re.fullmatch(r"(.+)=0*([1-9][0-9]{0,8})", pair, re.DOTALL)
        if match is None:
            raise OptionError(f"--dim takes NAME=SIZE with a size from 1 to 999999999, not {pair!r}")
        if sizes.setdefault(match[1], int(match[2])) != int(match[2]):
            raise OptionError(f"--dim gives {match[1]!r} two sizes")
    return sizes


dimension_flag = click.option(
    "--dim",
    "dimensions",
    multiple=True,
    metavar="NAME=SIZE",
    callback=_parse,
    help="The size of a symbolic dimension, such as batch=1. Repeat it for each.",
)
