"""The two calls that users make: `instrument` before a run, and `load` after it."""

from pathlib import Path
from typing import Any

from hwprof.analysis.consistency import check
from hwprof.analysis.merge import combine
from hwprof.capture import loading
from hwprof.capture.reading import read_log
from hwprof.compilers.deeploy import attach
from hwprof.defaults import installed
from hwprof.errors import LogError
from hwprof.files import StrPath
from hwprof.model import Graph, Options, Plan, Profile
from hwprof.probes.options import resolve
from hwprof.probes.planner import Build, Planner
from hwprof.registry import Registry, Target


class Instrumentation:
    """A target, options and a snapshot of the graph, ready to go into a build."""

    def __init__(self, target: Target, options: Options, graph: Graph | None) -> None:
        self.target = target
        self.options = options
        self.graph = graph
        #: The plan of the code that was generated last; None until then.
        self.plan: Plan | None = None

    def planner(self) -> Planner:
        """Start the plan of one generated program, for a code generator's adapter to fill."""
        return Planner(self.target, self.options, self.graph)

    def attach(self, deployer: Any) -> None:
        """Make a Deeploy deployer generate instrumented code. Call it before the deployer is prepared."""
        attach(deployer, self.planner(), on_build=self._keep)

    def write(self, folder: StrPath) -> list[Path]:
        """Write the target's artifacts and the plan for a build with no generator; return their paths."""
        planner = self.planner()
        planner.add_manual_scopes()
        build = planner.build(Path(folder))
        self._keep(build)
        return build.write(folder)

    def _keep(self, build: Build) -> None:
        self.plan = build.plan


def instrument(
    graph: Any, target: str, *, registry: Registry | None = None, **options: Any
) -> Instrumentation:
    """Prepare probes for `graph` on `target`.

    `graph` is a path, a ModelProto, a GraphProto or a graphsurgeon Graph, and is left unmodified. It may
    be None for hand-marked regions. `options` are the fields of `Options` and the plugin's own.
    """
    chosen = (registry or installed()).target(target)
    checked = resolve(chosen.platform, **options)
    if graph is None:
        return Instrumentation(chosen, checked, None)

    from hwprof.compilers.onnx_graph import snapshot

    return Instrumentation(chosen, checked, snapshot(graph))


def load(
    source: StrPath,
    *more: StrPath,
    plan: Plan | StrPath | None = None,
    target: str | None = None,
    strict: bool = False,
    registry: Registry | None = None,
) -> Profile:
    """Read any known log or a saved profile; `-` is standard input.

    Several sources that measured different things in one program are merged, and others become separate
    runs. `plan` supplies names that a log lacks. `target` settles what a vendor's log leaves open.
    With `strict`, an incomplete profile is a LogError.
    """
    registry = registry or installed()
    target = registry.target(target).platform.name if target else None
    if plan is not None and not isinstance(plan, Plan):
        plan = loading.load_plan(plan)
    profiles = [loading.parse(registry, read_log(path, target=target), plan) for path in (source, *more)]
    profile = check(combine(profiles))
    if strict and not profile.complete:
        losses = "; ".join(note.text for note in profile.notes if note.level == "loss")
        raise LogError(f"the profile is incomplete: {losses}")
    return profile
