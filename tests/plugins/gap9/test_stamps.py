"""Stamps with fixed places, on the emulator and on the vendor's simulator."""

import shutil

import pytest

import hwprof
from hwprof import Kind
from support.recorder import network_code
from support.rv32 import Board
from support.simulator import HARNESS, simulate

LAYERS, ROUNDS = 60, 500
PROGRAM = """
#define HWPROF_IMPLEMENTATION
#include "hwprof.h"
#define CHIP_BEGIN(scope)
#define CHIP_END(scope)
#define chip_work_some() __asm__ __volatile__("li t0, {rounds}; 1: addi t0, t0, -1; bnez t0, 1b" : : : "t0")
static void entry(void) {{ for (int run = 0; run < 2; run++) {{ {network} }} }}
"""


def program(folder, direct):
    """Equal layers, with more stamps than L1 holds at once."""
    planner = hwprof.instrument(None, "gap9", l1_bytes=200, direct=direct).planner()
    planner.straight = True
    for number in range(LAYERS):
        planner.add_layer(f"layer{number}")
    build = planner.build()
    build.write(folder)
    return PROGRAM.format(rounds=ROUNDS, network=network_code(build))


def layer_times(log):
    profile = hwprof.load(log, strict=True)
    assert [run.probe_costs["fixed"] > 0 for run in profile.runs] == [True, True]
    spans = [profile.span(row) for row in profile.rows(Kind.LAYER)]
    return [span.duration - span.values["probe_cost"] for span in spans]


@pytest.mark.parametrize("optimisation", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_layer_is_timed_on_the_emulator(tmp_path, compiler, optimisation):
    """The check of `direct` needs a stack in L1, which the emulator lacks."""
    main, log = tmp_path / "main.c", tmp_path / "run.log"
    main.write_text(program(tmp_path, direct=False) + "int main(void) { entry(); return 0; }\n")
    log.write_text(Board("gap9", compiler, workers=2, optimisation=optimisation).run([main]))
    assert layer_times(log) == pytest.approx([2 * ROUNDS + 1] * 2 * LAYERS, abs=40)


@pytest.mark.parametrize("direct", [False, True], ids=["default", "direct"])
def test_each_layer_is_timed_on_the_simulator(sim_command, tmp_path, direct):
    shutil.copytree(HARNESS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "program.h").write_text(program(tmp_path, direct))
    times = layer_times(simulate(sim_command, tmp_path, "gap9"))
    assert times == pytest.approx([4 * ROUNDS] * 2 * LAYERS, rel=0.1)  # a taken branch takes three cycles
