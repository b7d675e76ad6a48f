"""`python -m benchmarks.tune`: print the table of docs/tune.md."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.simulation import VARIABLES, Workload
from hwprof import load_tuning

RUNS = 16
_L3 = ("--defaultMemLevel=L3", "--l2=100000")
WORKLOADS = (
    Workload("Models/MLPerf/KeywordSpotting", 8000),
    Workload("Models/MLPerf/KeywordSpotting", 16000),
    Workload("Models/MLPerf/ImageClassification", 16000),
    Workload("Models/miniMobileNetv2", 6000),
    Workload("Models/MLPerf/AnomalyDetection", 16000),
    Workload("Models/miniMobileNet", 4000),
    Workload("Models/miniMobileNet", 8000, _L3),
    Workload("Models/MLPerf/KeywordSpotting", 12000, platform="GAP9"),
)


def tune(workload: Workload, folder: Path, jobs: int) -> tuple[int, int]:
    """Return `Runtime:` without probes, before and after."""
    script = [sys.executable, str(Path(__file__).with_name("deploy.py")), str(workload.folder)]
    command = ["tune", "-t", workload.chip, f"--max-runs={RUNS}", f"-j{jobs}", "-o", str(folder), "--"]
    command += [*script, workload.platform, *workload.generator_flags]
    subprocess.run([sys.executable, "-m", "hwprof", *command], check=True, stdout=sys.stderr)
    tuning = load_tuning(folder)
    return tuning.before, tuning.after


@click.command()
@click.option("--only", default="", help="Take the workloads whose names hold this text.")
@click.option("--keep", type=click.Path(path_type=Path), help="Work in this folder, and leave it.")
@click.option("-j", "jobs", default=1, help="Runs side by side.")
def main(only: str, keep: Path | None, jobs: int) -> None:
    """Tune each workload on a simulator."""
    if missing := [name for name in VARIABLES if not os.environ.get(name)]:
        raise click.UsageError(f"this needs {', '.join(missing)}")
    gains = []
    click.echo("| Network | Before | After | Times faster |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for number, workload in enumerate(WORKLOADS):
            if only in workload.name:
                before, after = tune(workload, Path(keep or scratch, str(number)), jobs)
                gains.append(before / after)
                click.echo(f"| {workload.name} | {before:,} | {after:,} | {gains[-1]:.2f} |")
    click.echo(f"| Geometric mean | | | {statistics.geometric_mean(gains):.2f} |")


if __name__ == "__main__":
    main()
