from pathlib import Path

import attrs
import pytest

import hwprof
from hwprof import Kind, Log, ProfileBuilder
from hwprof.logs.parsing import load_plan, parse
from support.foreign_logs import CONV, DENSE, LOGS, REGISTRY, block, harness, notes, read, tiles

PLAN = Path(__file__).parents[3] / "fixtures" / "v1" / "hwprof-plan.json"


def took(*names):
    return harness("".join(f"{name} took 500 cycles \n" for name in names), 90000)


@pytest.mark.parametrize(
    "names",
    [
        ["_MERGE_CONVRQ_PASS_0", "_MERGE_CONVRQ_PASS_2"],
        ["_MERGE_CONVRQ_PASS_0", "_MERGE_CONVRQ_PASS_1_input_transpose"],
    ],
    ids=["number", "transpose"],
)
def test_the_names_show_a_lost_layer(names):
    assert "1 layer is missing ('_MERGE_CONVRQ_PASS_1')" in notes(read(took(*names)), "loss")


def test_the_order_of_the_numbers_and_gemms_that_became_convolutions_are_no_loss():
    assert read(took("_MERGE_CONVRQ_PASS_1", "_MERGE_CONVRQ_PASS_0")).complete
    assert read(took("_GEMM_TO_PW_0_RequantizedPwConv", "_MERGE_GEMMRQ_PASS_1")).complete


def test_another_run_shows_how_many_layers_are_lost():
    profile = read(took("a", "b", "c") + took("a"))
    assert ([run.complete for run in profile.runs], len(profile.layers)) == ([True, False], 3)
    assert "2 layers are missing ('b' and later ones), of the 3" in notes(profile, "loss")


def test_time_that_set_up_does_not_explain_shows_lost_tiles():
    first, last = (30, 9000, 10), (20, 9000, 15)
    assert notes(read(harness(tiles("conv", first, last), 19000)), "warning") == ""
    assert "9,960 cycles of `Runtime:` lie in no tile" in notes(
        read(harness(tiles("conv", first), 19000)), "warning"
    )
    nested = tiles("conv", first) + tiles("conv", (5, 19000, 5), level="L3")
    assert "L3 tile 0 of 'conv'" in notes(read(harness(nested, 20000)), "warning")


def test_a_plan_shows_any_lost_layer_or_tile():
    builder = ProfileBuilder()
    network = builder.scope(Kind.NETWORK, "network")
    builder.scope(Kind.LAYER, "reshape", network)
    for name, count in (("conv", 2), ("add", 1)):
        builder.scope(Kind.TILE, "tile", builder.scope(Kind.LAYER, name, network), level="L2", repeats=count)
    plan, add = attrs.evolve(load_plan(PLAN), scopes=tuple(builder.scopes)), tiles("add", (1, 5, 1))

    def planned(body):
        return parse(REGISTRY, Log(harness(body, 130000)), plan)

    assert planned(CONV + add).complete
    assert "1 layer is missing ('add')" in notes(planned(CONV), "loss")
    short = planned(tiles("conv", (1, 5, 1)) + add)
    assert ("the plan has 2" in notes(short, "loss"), short.layers[0].duration) == (True, None)


@pytest.mark.parametrize("at", range(len("conv took 12345 cycles") - 1, 3, -1))
def test_a_line_that_another_print_splits_is_a_loss(at):
    line = "conv took 12345 cycles"
    profile = read(LOGS["untiled"].replace(line, f"{line[:at]}[core 3] dma done\n{line[at:]}"))
    assert not profile.complete


def test_a_block_with_no_title_leaves_no_total():
    profile = read(harness(block("", 29705).replace("=== Performance Statistics:  ===\n", ""), 32451))
    assert (profile.duration, profile.complete) == (None, False)


@pytest.mark.parametrize("name", ["unt.log", "micro_nohead.log"])
def test_the_faulty_samples_are_flagged(samples, name):
    profile = hwprof.load(samples / "faults" / name)
    assert (profile.complete, profile.duration) == (False, None)
    assert [layer.duration for layer in profile.layers].count(None) == (name == "unt.log")


def test_what_was_not_measured_comes_with_the_way_to_get_it():
    tiled, bare = read(harness(CONV + DENSE, 130000)), read(LOGS["runtime"])
    for reason in (tiled.absent["overhead"], tiled.absent["cores"], bare.absent["layers"]):
        assert "hwprof record" in reason
    assert "layers" not in read(LOGS["runtime"] + LOGS["tiling"]).absent
