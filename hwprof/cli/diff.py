"""`hwprof diff`."""

import math
from pathlib import Path

import click

from hwprof.analysis.aggregate.selection import without_probe_cost
from hwprof.analysis.compare.comparison import Comparison
from hwprof.api import load
from hwprof.cli.flags import reader_flag, target_flag
from hwprof.cli.output import check_destination, emit, for_destination
from hwprof.model.diagnostics import logger
from hwprof.model.errors import OptionError
from hwprof.plugin.registry import Registry
from hwprof.reports import View
from hwprof.reports.diff import to_markdown, to_terminal

REGRESSION = 1


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option(
    "--fail-above",
    type=float,
    metavar="PERCENT",
    help="Exit with 1 if the total, or a layer above 1% of it, grew by more, or a profile is faulty.",
)
@target_flag(required=False)
@reader_flag
@click.option("--plan", metavar="FILE", help="The saved plan, for logs that lack names.")
@click.option(
    "--format", type=click.Choice(["tree", "markdown"]), help="[default: markdown for -o X.md, or tree]"
)
@click.option("--top", type=click.IntRange(0), metavar="N", help="Keep the N largest changes; 0 for all.")
@click.option("--corrected", is_flag=True, help="Subtract the measured cost of the probes from both.")
@click.option("--strict", is_flag=True, help="Refuse a truncated or damaged log.")
@click.option("-o", "--output", metavar="FILE", help="Write the comparison here, not to standard output.")
@click.pass_obj
def command(
    registry: Registry,
    old: str,
    new: str,
    fail_above: float | None,
    target: str | None,
    reader: str | None,
    plan: str | None,
    format: str | None,
    top: int | None,
    corrected: bool,
    strict: bool,
    output: str | None,
) -> int:
    """Compare two logs or saved profiles, layer by layer."""
    if fail_above is not None and not 0 <= fail_above < math.inf:
        raise OptionError(f"--fail-above takes a percentage of zero or more, not {fail_above}")
    output = check_destination(output, [old, new, plan])
    profiles = [
        load(path, plan=plan, target=target, strict=strict, reader=reader, registry=registry)
        for path in (old, new)
    ]
    comparison = Comparison(*(map(without_probe_cost, profiles) if corrected else profiles))
    verdict = None if fail_above is None else comparison.verdict(fail_above)
    as_markdown = format == "markdown" if format else Path(output or "").suffix.lower() == ".md"
    view = for_destination(View(top=top, corrected=corrected), output)
    emit((to_markdown if as_markdown else to_terminal)(comparison, verdict, view), output)
    if verdict is None or verdict.passed:
        return 0
    if output is not None:
        logger().error(f"the gate failed; {output} says why")
    return REGRESSION
