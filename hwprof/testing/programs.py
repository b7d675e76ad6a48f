"""Writing a conformance program with a target's probes, and reading what it printed."""

import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import attrs
import jinja2
import pytest

import hwprof
from hwprof import Build, Fragments, Instrumentation, Port, Profile, Registry, Span

_SOURCES = files(__package__) / "c"


def require(condition: object, complaint: str) -> None:
    """Fail the test with `complaint` alone: a traceback would show only the suite's code."""
    if not condition:
        pytest.fail(complaint, pytrace=False)


def build_probes(probes: Instrumentation, folder: Path) -> tuple[Build, Port]:
    """Return the probes of hand-marked regions, and the target's port."""
    planner = probes.planner()
    planner.add_manual_scopes()
    build = planner.build(folder)
    if build.fragments.port is None:
        name = build.plan.platform.name
        pytest.fail(f"{name} has no hwprof_port, so it runs no C recorder to check", pytrace=False)
    return build, build.fragments.port


def write_program(
    name: str,
    probes: Instrumentation,
    folder: Path,
    *,
    entry: str,
    near_wrap: str,
    fork: str = "",
    constants: Mapping[str, int],
    shifted: bool,
) -> tuple[list[Path], Port]:
    """Write the program `name` into `folder`, and return its C files and the target's port.

    With `shifted`, the recorder's clock is the port's plus the program's variable `check_shift`.
    """
    build, port = build_probes(probes, folder)
    platform = build.plan.platform
    if shifted:
        fragments = _shifted(build.fragments, port, platform.clock_bits)
        artifacts = probes.target.ask("hwprof_artifacts", plan=build.plan, fragments=fragments, folder=folder)
        build = attrs.evolve(build, artifacts=artifacts)
    build.write(folder)

    template = jinja2.Template(_read("check.h.jinja"), trim_blocks=True, keep_trailing_newline=True)
    shared = template.render(
        platform=platform, port=port, entry=entry, near_wrap=near_wrap, fork=fork, constants=constants
    )
    (folder / "check.h").write_text(shared, "utf-8")
    sources = [folder / f"{name}.c", folder / "spin.c"]
    for source in sources:
        source.write_text(_read(source.name), "utf-8")
    return sources, port


def _shifted(fragments: Fragments, port: Port, bits: int) -> Fragments:
    port = attrs.evolve(
        port,
        declarations=f"{port.declarations}\nextern uint64_t check_shift;",
        clock=f"(({port.clock}) + check_shift) & {(1 << bits) - 1}u",
    )
    return attrs.evolve(fragments, port=port)


def _read(name: str) -> str:
    return (_SOURCES / name).read_text("utf-8")


@attrs.frozen
class Outcome:
    """The output of one program, in the file `log`."""

    log: Path
    port: Port
    registry: Registry

    def said(self, name: str) -> list[int]:
        """Return the values that the program printed under `name`, in order."""
        pattern = rf"check {name} ([0-9a-f]{{16}})\s*$".encode()
        return [int(value, 16) for value in re.findall(pattern, self.log.read_bytes(), re.MULTILINE)]

    def require_finished(self) -> None:
        """Fail unless the program ran to its end, on the master."""
        require(
            self.said("master"),
            "the program's first line is not in its output: Port.print_line must print `line` and then "
            f"a newline, and `run` must return what was printed; see {self.log}",
        )
        require(
            self.said("master") == [1],
            "hwprof_master_core_predicate must be true on the core that runs the program, and only "
            "that core may run it",
        )
        require(self.said("done"), f"the program stopped before its end; see {self.log}")

    def profile(self) -> Profile:
        """Decode the log, which must be complete."""
        try:
            return hwprof.load(self.log, strict=True, registry=self.registry)
        except hwprof.LogError as error:
            complaint = f"{error}; check Port.clock, print_line (lines are long) and copy, and see {self.log}"
        pytest.fail(complaint, pytrace=False)


def executions(profile: Profile, name: str) -> list[Span]:
    """Return the spans of the scope called `name`, in order."""
    spans = map(profile.span, range(len(profile.spans)))
    return [span for span in spans if span.scope.name == name]
