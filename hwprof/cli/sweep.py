"""`hwprof sweep`."""

import math
import os
from pathlib import Path
from typing import Any

import click

from hwprof.cli.flags import probe_flags, target_flag
from hwprof.cli.output import emit, for_destination
from hwprof.model.errors import OptionError
from hwprof.planning.options import resolve
from hwprof.plugin.registry import Registry
from hwprof.reports import View
from hwprof.workflows.command import _interruptible
from hwprof.workflows.sweep.grid import parse_flag, parse_parameter
from hwprof.workflows.sweep.running import Execution, run_sweep
from hwprof.workflows.sweep.tables import to_terminal
from hwprof.workflows.sweep.task import Sweep


@click.command("sweep", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--param", multiple=True, metavar="NAME=A,B", help="Values to put in place of {NAME}.")
@click.option("--flag", multiple=True, metavar="NAME", help="Put nothing, then --NAME, in place of {NAME}.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="Keep the results here, or resume from them.",
)
@target_flag(required=False)
@probe_flags
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Points at a time. [default: 1, or all that the cluster takes]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the points on this Dask scheduler's workers.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop a point's command after this long.")
@click.option(
    "--share",
    type=click.Path(exists=True),
    multiple=True,
    help="Link this into each point's copy of the working folder; the command must only read it.",
)
@click.option("--retry-failed", is_flag=True, help="On resuming, run the points that are not ranked again.")
@click.option("--cores-param", metavar="NAME", help="The parameter that counts cores. [default: cores]")
@click.option("--corrected", is_flag=True, help="Subtract the measured cost of the probes before ranking.")
@click.option("--top", type=click.IntRange(0), metavar="N", help="Print N rows of each table; 0 for all.")
@click.pass_obj
def command(
    registry: Registry,
    words: tuple[str, ...],
    param: tuple[str, ...],
    flag: tuple[str, ...],
    output: Path,
    target: str | None,
    options: dict[str, Any],
    jobs: int | None,
    scheduler: str | None,
    timeout: float | None,
    share: tuple[str, ...],
    retry_failed: bool,
    cores_param: str | None,
    corrected: bool,
    top: int | None,
) -> int:
    """Record COMMAND for every combination of some settings, and rank them."""
    if timeout is not None and not 0 < timeout < math.inf:
        raise OptionError(f"--timeout takes a time above zero, not {timeout:g}")
    if scheduler is not None and not scheduler.strip():
        raise OptionError("--scheduler takes an address, such as tcp://HOST:8786")
    if target is not None:
        platform = registry.target(target).platform
        resolve(platform, **options)
        target = platform.name
    elif options:
        raise OptionError("options for the probes need a target; give -t")

    parameters = (*map(parse_parameter, param), *map(parse_flag, flag))
    sweep = Sweep(command=words, parameters=parameters, cwd=os.getcwd(), target=target, options=options)
    execution = Execution(
        jobs=jobs, scheduler=scheduler, timeout_s=timeout, shared=share, retry_failed=retry_failed
    )
    view = for_destination(View(top=top, corrected=corrected))
    with _interruptible():
        ranking = run_sweep(sweep, output, execution, view, cores=cores_param)
    emit(to_terminal(ranking, view))
    return 1 if ranking.others else 0
