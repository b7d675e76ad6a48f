"""`hwprof report`."""

import math
import sys
from typing import Any

import attrs
import click

from hwprof.api import load
from hwprof.cli.extensible import PluginChoice, WithInputs
from hwprof.cli.flags import reader_flag, target_flag
from hwprof.cli.output import check_destination, emit, for_destination
from hwprof.model.diagnostics import logger
from hwprof.model.errors import OptionError
from hwprof.plugin.registry import Registry
from hwprof.reports import Report, View, render
from hwprof.reports.formats import format_for, formats, groupings


@click.command("report", cls=WithInputs)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@target_flag(required=False)
@reader_flag
@click.option("--plan", metavar="FILE", help="The saved plan, for a log that lacks names.")
@click.option("--format", type=PluginChoice(formats), help="[default: from the suffix of -o, or tree]")
@click.option("--by", type=PluginChoice(groupings), default="layer", help="What a row stands for.")
@click.option("--top", type=click.IntRange(0), metavar="N", help="Keep the N longest rows; 0 for all.")
@click.option("--depth", type=click.IntRange(0), metavar="N", help="Open N levels below the network.")
@click.option(
    "--only",
    metavar="PATTERN",
    multiple=True,
    help="Show layers whose name, operator or source node matches.",
)
@click.option("--run", type=int, metavar="N", help="Show one run, counted from 0, not the median of all.")
@click.option("--clock-mhz", type=float, metavar="MHZ", help="Add times, at this frequency.")
@click.option("--corrected", is_flag=True, help="Subtract the measured cost of the probes.")
@click.option("--strict", is_flag=True, help="Refuse a truncated or damaged log.")
@click.option("--save", metavar="PROFILE", help="Also save the profile, with its raw figures.")
@click.option("-o", "--output", metavar="FILE", help="Write the report here, not to standard output.")
@click.pass_obj
def command(
    registry: Registry,
    /,
    inputs: tuple[str, ...],
    target: str | None,
    reader: str | None,
    plan: str | None,
    format: str | None,
    run: int | None,
    clock_mhz: float | None,
    strict: bool,
    save: str | None,
    output: str | None,
    extras: dict[str, Any],
    **view: Any,
) -> None:
    """Show where the time went. An INPUT is a log, a saved profile, or - for standard input."""
    output = check_destination(output, [*inputs, plan, save])
    if save is not None and check_destination(save, [*inputs, plan]) is None:
        raise OptionError("--save takes a file; --format json prints a profile on standard output")
    format = format or (implied.name if (implied := format_for(registry, output)) else "tree")
    if format == "html" and output is None and sys.stdout.isatty():
        raise OptionError("an HTML report is several megabytes; write it to a file with -o report.html")
    profile = load(
        *inputs, plan=plan, target=target, strict=strict, reader=reader, registry=registry, **extras
    )
    if run is not None:
        profile = profile.select_run(run)
    if clock_mhz is not None:
        if not 0 < clock_mhz * 1e6 < math.inf:
            raise OptionError(f"--clock-mhz takes a frequency above zero, not {clock_mhz}")
        profile = attrs.evolve(profile, clock_hz=clock_mhz * 1e6)

    report = Report(profile, for_destination(View(**view), output), registry)
    text = render(report, format)
    if save is not None:
        profile.save(save)
    emit(text, output)
    if not formats(registry)[format].shows_notes:
        for note in report.notes:
            (logger().info if note.level == "info" else logger().warning)(note.text)
    if not profile.complete and (output or format == "csv"):
        logger().warning("the profile is incomplete")
