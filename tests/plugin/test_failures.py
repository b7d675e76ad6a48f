"""A plugin that raises is named, and the others keep working."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import hwprof

LOG = Path(__file__).parents[1] / "fixtures/v1/kws_all_scopes.log"


def registry_with(hook, function):
    return hwprof.make_registry(odd=SimpleNamespace(**{f"hwprof_{hook}": hwprof.hookimpl(function)}))


@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: ["text"]], ids=["raises", "wrong type"])
@pytest.mark.parametrize(
    "hook", ["harnesses", "inputs", "enrich_profile", "metrics", "findings", "groupings", "report_formats"]
)
def test_a_report_survives(cli, hook, answer):
    result = cli("report", LOG, registry=registry_with(hook, answer))
    assert result.status == 0
    assert "Idle or unbalanced cores" in result.stdout
    assert (
        " ".join((result.stdout + result.stderr).split()).count(f"plugin 'odd' failed in hwprof_{hook}") == 1
    )


def test_a_format_that_raises_is_named_and_writes_nothing(cli, tmp_path):
    registry = registry_with(
        "report_formats", lambda: [hwprof.ReportFormat("odd", ".odd", lambda report: 1 / 0)]
    )
    result = cli("report", LOG, "-o", tmp_path / "x.odd", registry=registry)
    assert result.status == 2
    assert "failed in writing the format odd: ZeroDivisionError" in result.stderr
    assert not list(tmp_path.iterdir())


class Broken(hwprof.Compiler):
    name = "broken"

    def attach(self, subject, planner, on_build):
        raise KeyError("oops")

    def inject(self, command, *arguments, **keywords):
        raise KeyError("oops")


def test_a_compiler_that_raises_is_named_and_the_command_is_recorded(cli, tmp_path):
    registry = registry_with("compilers", lambda: [Broken()])
    result = cli("record", "-t", "siracusa", "--log", tmp_path / "x.log", "--", "cat", LOG, registry=registry)
    assert result.status == 0
    assert "'broken' failed in inject" in result.stderr
    with pytest.raises(hwprof.OptionError, match=r"can attach to a str.*'broken' failed in attach"):
        hwprof.instrument(None, "host", registry=registry).attach("text")
