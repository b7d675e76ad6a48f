"""Code from the deeploy-pulp wheel, with the real probes, on the emulator."""

from pathlib import Path

import pytest

import hwprof
from hwprof import Kind
from support.deeploy import Deeploy
from support.rv32 import Board

HERE = Path(__file__).parent
HEADERS = [
    "DeeployPULPMath.h",
    "bsp/ram.h",
    "dory_mem.h",
    "mchan_siracusa.h",
    "pulp_nn_kernels.h",
    "stdlib.h",
]


def generate(folder, options, **settings):
    plan = Deeploy.wheel().generate(folder, options, l1=400, **settings)
    (folder / "bsp").mkdir()
    for name in HEADERS:
        (folder / name).write_text(f'#include "{HERE}/deeploy_sdk.h"\n')
    return plan


def run(folder, board):
    log = folder / "run.log"
    log.write_text(board.run([folder / "Network.c", HERE / "deeploy_main.c"], ["-w", f"-I{folder}"]))
    assert "Errors: 0 out of 1024" in log.read_text()
    return log


def test_kernels_in_a_loop_whose_tiles_are_not_measured_all_arrive(tmp_path):
    plan = generate(tmp_path, {"target": "siracusa", "scopes": "layer,kernel", "l1_bytes": 1024})
    profile = hwprof.load(run(tmp_path, Board()), strict=True)
    forks = sum(scope.repeats for scope in plan.scopes if scope.kind is Kind.KERNEL)
    assert len(profile.rows(Kind.KERNEL)) == 8 * forks > 300
    assert sum(layer.duration for layer in profile.layers) == pytest.approx(profile.duration, rel=0.01)

    lines = (tmp_path / "run.log").read_text().splitlines(keepends=True)
    for lost in range(len(lines)):
        (tmp_path / "cut.log").write_text("".join(lines[:lost] + lines[lost + 1 :]))
        for layer, whole in zip(hwprof.load(tmp_path / "cut.log").layers, profile.layers, strict=False):
            assert layer.duration in (None, whole.duration) or layer.name != whole.name


@pytest.mark.parametrize(
    ("double", "budgets", "board"),
    [
        (False, {}, Board(workers=4)),
        (True, {"l1_bytes": 0}, Board(compiler="clang", one_counter=True)),
        (True, {"l1_bytes": 1024, "l2_bytes": 1400, "counters": "instructions"}, Board()),
    ],
)
def test_every_tile_and_kernel_is_there_once(tmp_path, double, budgets, board):
    plan = generate(tmp_path, {"target": "siracusa", "scopes": "all", **budgets}, double=double)
    profile = hwprof.load(run(tmp_path, board), strict=True)
    tiles = sum(scope.repeats for scope in plan.scopes if scope.kind is Kind.TILE)
    assert len(profile.rows(Kind.TILE)) == tiles > 40
    assert len(profile.rows(Kind.KERNEL)) == tiles * board.workers
    assert [layer.scope.op for layer in profile.layers] == ["Add", "Reshape", "Add"]
    assert sum(layer.duration for layer in profile.layers) <= profile.duration <= profile.runs[0].runtime
