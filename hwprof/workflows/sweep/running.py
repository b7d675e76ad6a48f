"""A whole sweep: checking it, running the points that are left, and ranking them all."""

import functools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import attrs

from hwprof.model.diagnostics import logger
from hwprof.model.errors import OptionError
from hwprof.reports.report import View
from hwprof.workflows.progress import stage
from hwprof.workflows.sweep.cluster import run_on_dask
from hwprof.workflows.sweep.exports import PAGE, RANKING, export
from hwprof.workflows.sweep.folder import Folder, open_folder
from hwprof.workflows.sweep.grid import Point, describe, expand
from hwprof.workflows.sweep.local import run_locally
from hwprof.workflows.sweep.measurement import OK, Measurement, read_point
from hwprof.workflows.sweep.ranking import Ranking, cores_parameter
from hwprof.workflows.sweep.task import LOG, Result, Sweep, Task
from hwprof.workflows.sweep.workspace import Workspace


@attrs.frozen(kw_only=True)
class Execution:
    """How the points are run. Any of it may change when a sweep resumes."""

    #: Points at a time; None for one here, or as many as the cluster takes.
    jobs: int | None = None
    scheduler: str | None = None
    timeout_s: float | None = None
    shared: tuple[str, ...] = ()
    retry_failed: bool = False


def run_sweep(
    sweep: Sweep, path: Path, execution: Execution, view: View, *, cores: str | None = None
) -> Ranking:
    """Run what the folder `path` lacks, and write the tables there, also when interrupted."""
    points = expand(sweep.command, sweep.parameters)
    cores = cores_parameter(sweep.parameters, cores)
    _check(sweep, path, points, execution)
    with open_folder(path, sweep) as folder:
        measured = {point.number: read_point(folder, point, corrected=view.corrected) for point in points}
        standing = Ranking(list(measured.values())).others
        left = [each.point for each in standing if execution.retry_failed or not _ended(folder, each.point)]
        if len(left) < len(points):
            logger().info(f"resuming: {len(points) - len(left):,} of {len(points):,} points are done")
        try:
            if left:
                _run(sweep, left, execution, folder, measured, view)
        finally:
            ranking = Ranking(list(measured.values()), cores)
            export(folder, sweep, ranking, view)
            logger().info(f"the tables are in {path / RANKING} and {path / PAGE}")
    return ranking


def _check(sweep: Sweep, path: Path, points: Sequence[Point], execution: Execution) -> None:
    """Refuse what would fail at every point, before a folder is made for it."""
    if Path(sweep.cwd).is_relative_to(os.path.realpath(path)):
        raise OptionError(f"the command runs inside {path}; give -o a folder of its own")
    if execution.scheduler is None:
        programs = {point.command[0] for point in points}
        if not any(map(shutil.which, programs)):
            raise OptionError(
                f"cannot run {min(programs)}: there is no such program, or it is not executable"
            )
        Workspace(sweep.cwd, points[0].command, execution.shared)


def _ended(folder: Folder, point: Point) -> bool:
    outcome = folder.outcome(point)
    return outcome is not None and outcome.status != "lost"


def _run(
    sweep: Sweep,
    points: Sequence[Point],
    execution: Execution,
    folder: Folder,
    measured: dict[int, Measurement],
    view: View,
) -> None:
    if execution.scheduler is None:
        run = functools.partial(run_locally, jobs=execution.jobs or 1)
    else:
        run = functools.partial(run_on_dask, address=execution.scheduler, jobs=execution.jobs)
    concurrent = (execution.jobs or (1 if execution.scheduler is None else len(points))) > 1
    tasks = [
        Task(
            sweep=sweep,
            point=point,
            timeout_s=execution.timeout_s,
            shared=execution.shared,
            concurrent=concurrent,
        )
        for point in points
    ]
    done = len(measured) - len(points)
    logger().info(f"running {len(points):,} of {len(measured):,} points")
    with stage("sweep", len(points)) as advance:

        def finish(task: Task, result: Result) -> None:
            nonlocal done
            point = task.point
            folder.save(point, result)
            measured[point.number] = read_point(folder, point, corrected=view.corrected)
            done += 1
            news = _news(measured[point.number], folder)
            logger().info(f"[{done}/{len(measured)}] {describe(point.setting)}: {news}")
            advance(1)

        run(tasks, finish)


def _news(measurement: Measurement, folder: Folder) -> str:
    if measurement.status == OK:
        return f"{measurement.duration:,} {measurement.unit}"
    return f"{measurement.status}: {measurement.reason}; see {folder.file(measurement.point, LOG)}"
