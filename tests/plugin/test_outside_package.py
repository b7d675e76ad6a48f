"""The examples of docs/hooks.md, installed as one package that hwprof knows only by its entry point."""

import csv
import importlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hwprof

ROOT = Path(__file__).parents[2]
LOG = ROOT / "tests/fixtures/v1/kws_all_scopes.log"
EXAMPLES = re.findall(
    r"<!-- plugin.*?```python\n(.*?)```", (ROOT / "docs/hooks.md").read_text("utf-8"), re.DOTALL
)
PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "outsider"
version = "1"
[project.entry-points.hwprof]
outsider = "outsider"
"""


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    pytest.importorskip("hatchling")
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    (source / "outsider").mkdir()
    (source / "outsider/__init__.py").write_text("\n".join(EXAMPLES))
    (source / "pyproject.toml").write_text(PROJECT)
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        importlib.invalidate_caches()
        return hwprof.make_registry()


def test_each_example_is_short():
    assert len(EXAMPLES) == 4
    assert max(example.count("\n") for example in EXAMPLES) < 30


@pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
def test_the_compiler_generates_code_that_is_profiled(cli, registry, tmp_path):
    (tmp_path / "net.calls").write_text("first second\n")
    (tmp_path / "kernels.h").write_text("static void first(void) {} static void second(void) {}\n")
    (tmp_path / "main.c").write_text("void network(void); int main(void) { network(); return 0; }\n")
    made = cli(
        "instrument", tmp_path / "net.calls", "-t", "host", "--generate", "-o", tmp_path, registry=registry
    )
    assert made.status == 0, made.stderr
    subprocess.run(
        "cc main.c network.c hwprof.c -o app && ./app >run.log", shell=True, cwd=tmp_path, check=True
    )
    assert [layer.name for layer in hwprof.load(tmp_path / "run.log", strict=True).layers] == [
        "first",
        "second",
    ]


@pytest.mark.parametrize("format", ["tree", "markdown", "json", "html"])
def test_the_finding_and_the_metric_are_in_every_report(cli, registry, format):
    text = cli("report", LOG, "--format", format, registry=registry).stdout
    assert "Layers that overrun the time slice" in text
    assert "largest_layer" in text


def test_the_metric_takes_the_maximum_and_outlives_its_plugin(cli, registry, tmp_path):
    sizes = [layer.scope.size_bytes for layer in hwprof.load(LOG).layers]
    cli("report", LOG, "--save", tmp_path / "saved.json", registry=registry)
    rows = csv.DictReader(cli("report", tmp_path / "saved.json", "--format", "csv").stdout.splitlines())
    assert [int(row["largest_layer"]) for row in rows] == sizes
    report = json.loads(cli("report", tmp_path / "saved.json", "--format", "json").stdout)["report"]
    assert report["programs"][0]["total"]["largest_layer"] == max(sizes)


def test_the_format_is_offered_and_chosen_by_its_suffix(cli, registry, tmp_path):
    assert "|tabs" in cli("report", "--help", registry=registry).stdout
    assert "tabs" not in cli("report", "--help").stdout
    cli("report", LOG, "-o", tmp_path / "layers.tab", registry=registry)
    text = cli("report", LOG, "--format", "tabs", registry=registry).stdout
    assert "_MERGE_CONVRQ_PASS_2\t114133\n" in text
    assert (tmp_path / "layers.tab").read_text() == text
