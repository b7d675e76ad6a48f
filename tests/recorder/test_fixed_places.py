"""Stamps that run once in an inference have fixed places, and give the same figures as any others."""

import random

import attrs
import pytest

import hwprof
from hwprof import Kind
from support.recorder import Chip, compile_program, instrument, measured, network_code
from support.rv32 import Board


def straight_build(planner, layers, seed=0):
    """Plan a random network: untiled layers, and loops of one or two levels with one, few or many tiles."""
    planner.straight, chance = True, random.Random(seed)

    def loop(parent, level, count, innermost):
        double = chance.random() < 0.3
        return planner.add_tile_loop(
            parent, level=level, double_buffered=double, transfers=[(8, 4)] * count, innermost=innermost
        ).compute

    for number in range(layers):
        parent, rounds = planner.add_layer(f"layer{number}", adjacent=chance.random() < 0.8), 1
        depth = chance.choice([0, 1, 1, 1, 2])
        if depth == 2:
            rounds = chance.choice([1, 2])
            parent = loop(parent, "L3", rounds, False)
        if depth:
            loop(parent, "L2", rounds * chance.choice([1, 1, 1, 3, 20]), True)
    return planner.build()


def program(folder, layers, chip=None, *, seed=0, edit=lambda code: code, **options):
    build = straight_build(instrument(chip, **options).planner(), layers, seed)
    build.write(folder)
    return compile_program(folder, edit(network_code(build)), flags=["-O1"])


@pytest.mark.parametrize(
    ("layers", "chip", "options", "fixed"),
    [
        pytest.param(1, Chip(), {}, True, id="one layer"),
        pytest.param(8, Chip(), {}, True, id="one window"),
        pytest.param(60, Chip(), {"l1_bytes": 256}, True, id="many windows"),
        pytest.param(40, Chip(), {"l1_bytes": 200, "l2_bytes": 1400}, True, id="prints early"),
        pytest.param(40, Chip(clock_bits=24), {"l1_bytes": 300}, True, id="24-bit clock"),
        pytest.param(40, Chip(clock_bits=64), {"l1_bytes": 500}, True, id="64-bit clock"),
        pytest.param(40, Chip(controller=True, clock_pauses=True), {"l1_bytes": 256}, True, id="controller"),
        pytest.param(40, Chip(), {"l1_bytes": 96}, False, id="too little fast memory"),
        pytest.param(40, Chip(), {"l1_bytes": 256, "l2_bytes": 200}, False, id="too little bulk memory"),
        pytest.param(8, Chip(), {"counters": "all"}, False, id="counters"),
    ],
)
@pytest.mark.parametrize("seed", [1, 2])
def test_every_execution_comes_back_across_a_wrap(tmp_path, layers, chip, options, fixed, seed):
    built = program(tmp_path, layers, chip, seed=seed, **options)
    assert ("fixed" in built.run(tick=1).profile.runs[0].probe_costs) == fixed
    exact = built.run(runs=3, start=2**32 - 9000)
    assert exact.profile.complete
    assert measured(exact.profile) == [row[:3] for row in exact.truth]


def test_subtracting_the_probe_cost_gives_the_undisturbed_time(tmp_path):
    built = program(tmp_path, 60, l1_bytes=256)
    profile = built.run(tick=7).profile
    assert profile.runs[0].probe_costs["fixed"] == 7
    assert profile.duration - profile.span(0).values["probe_cost"] == built.run().profile.duration


def layer_ids(layers):
    return [s.id for s in straight_build(instrument().planner(), layers).plan.scopes if s.kind is Kind.LAYER]


@pytest.mark.parametrize("finished", [0, 3, 17, 39])
def test_a_dump_holds_the_layers_that_finished_and_no_stale_stamp(tmp_path, finished):
    begin = f"CHIP_BEGIN({layer_ids(40)[finished]});"
    crash = f"{begin} if (runs == 1) {{ chip_work(5); hwprof_dump(); exit(0); }}"
    built = program(tmp_path, 40, edit=lambda code: code.replace(begin, crash), l1_bytes=256)
    output = built.run(runs=2, start=100)
    profile = output.profile
    assert measured(profile) == [row[:3] for row in output.truth]
    assert not profile.complete


def test_a_stamp_that_is_skipped_is_missed_and_not_made_up(tmp_path):
    planner = instrument().planner()
    planner.straight = True
    layers = [planner.add_layer(name) for name in "abc"]
    build = planner.build()
    build.write(tmp_path)
    end = build.end(layers[1])
    code = network_code(build).replace(end, f"if (runs == 2) {end}")
    output = compile_program(tmp_path, code).run(runs=2, start=100)
    assert not output.profile.complete
    assert [row[0] for row in measured(output.profile)].count(layers[1].id) == 1
    assert set(measured(output.profile)) < {row[:3] for row in output.truth}


def test_a_port_that_borrows_a_stamp_for_another_clock_does_not_use_it(tmp_path):
    class Doubled(Chip):
        @hwprof.hookimpl
        def hwprof_port(self):
            return attrs.evolve(super().hwprof_port(), clock="2u * chip_clock() & HWPROF_CLOCK_MASK")

    output = program(tmp_path, 8, Doubled()).run(start=100)
    assert measured(output.profile) == [(scope, core, 2 * time) for scope, core, time, *_ in output.truth]


ON_RV32 = """
#define HWPROF_IMPLEMENTATION
#include "hwprof.h"
#define CHIP_BEGIN(scope)
#define CHIP_END(scope)
#define chip_work_some() __asm__ __volatile__("li t0, 500; 1: addi t0, t0, -1; bnez t0, 1b" : : : "t0")
int main(void) {{ {} return 0; }}
"""


@pytest.mark.parametrize("optimisation", ["-O0", "-O2", "-O3", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_pulps_stamp_times_each_kernel(tmp_path, compiler, optimisation):
    build = straight_build(hwprof.instrument(None, "siracusa", l1_bytes=200).planner(), 20)
    build.write(tmp_path)
    (tmp_path / "main.c").write_text(ON_RV32.format(network_code(build)))
    board = Board(compiler=compiler, optimisation=optimisation, workers=2)
    (tmp_path / "run.log").write_text(board.run([tmp_path / "main.c"]))
    profile = hwprof.load(tmp_path / "run.log", strict=True)
    assert profile.runs[0].probe_costs["fixed"] in ((4,) if optimisation != "-O0" else range(4, 12))
    parents = {scope.parent for scope in profile.scopes}
    spans = [profile.span(row) for row in profile.rows(Kind.COMPUTE)]
    times = [span.duration - span.values["probe_cost"] for span in spans if span.scope.id not in parents]
    assert len(times) > 20
    assert times == pytest.approx([1001] * len(times), abs=40)
