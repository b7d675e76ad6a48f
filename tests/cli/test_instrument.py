import subprocess

import pytest

import hwprof
from hwprof.logs.parsing import load_plan
from support.onnx_models import chain, needs_cc, needs_emx, saved

MAIN = """
#include "model.h"
int main(void)
{
    ((float *)hwprof_model_inputs[0].data)[3] = 2;
    hwprof_model_run();
    return ((float *)hwprof_model_outputs[0].data)[3] != -2 || hwprof_model_outputs[0].size_bytes != 16;
}
"""


def test_a_model_gives_a_scope_for_each_node(cli, tmp_path):
    model = saved(chain(["a", "b"], ["batch", 4]), tmp_path)
    result = cli("instrument", model, "-t", "HOST", "--dim", "batch=2", "-o", tmp_path / "out")
    assert sorted(result.stdout.splitlines()) == sorted(map(str, (tmp_path / "out").iterdir()))
    scopes = load_plan(tmp_path / "out" / "hwprof-plan.json").scopes
    assert [(scope.name, scope.operations) for scope in scopes[1:]] == [("a", 8), ("b", 8)]


def test_regions_need_no_model(cli, tmp_path):
    assert (
        cli("instrument", "-t", "host", "--regions", "a,b", "--core-regions", "c", "-o", tmp_path).status == 0
    )
    scopes = load_plan(tmp_path / "hwprof-plan.json").scopes
    assert [(scope.name, scope.kind) for scope in scopes[1:]] == [
        ("a", "region"),
        ("b", "region"),
        ("c", "kernel"),
    ]


@needs_emx
@needs_cc
def test_generated_code_builds_and_runs_through_its_entry_function(cli, tmp_path):
    model = saved(chain(["a", "b", "c"]), tmp_path)
    assert cli("instrument", model, "-t", "host", "--generate", "-o", tmp_path).status == 0
    (tmp_path / "main.c").write_text(MAIN)
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *strict, *tmp_path.glob("*.c"), "-lm"], cwd=tmp_path, check=True)
    (tmp_path / "run.log").write_bytes(subprocess.check_output([tmp_path / "a.out"]))
    assert [layer.name for layer in hwprof.load(tmp_path / "run.log").layers] == ["a", "b", "c"]
    assert len(load_plan(tmp_path / "hwprof-plan.json").graph.nodes) == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["model.onnx", "-t", "hots"], "did you mean 'host'"),
        (["absent.onnx", "-t", "host"], "No such file"),
        (["model.onnx", "-t", "host", "--only", "z*"], "matches no layer"),
        (["-t", "host", "--generate"], "--generate needs a model"),
        (["-t", "host", "--dim", "batch=1"], "--dim needs a model"),
        pytest.param(
            ["model.onnx", "-t", "host", "--generate", "--regions", "r"], "hand-written", marks=needs_emx
        ),
    ],
)
def test_bad_input_writes_nothing(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    saved(chain(["a"]), tmp_path)
    result = cli("instrument", *flags, "-o", "out")
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
