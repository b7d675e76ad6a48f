import pytest

from hwprof import LogError
from support.foreign_logs import CONV, DENSE, LOGS, durations, harness, notes, read, tiles


def test_a_log_with_only_runtime_is_a_profile():
    profile = read(harness("", 4321, errors=3) + "  Runtime: 4321 cycles\n")
    assert (profile.duration, profile.layers, len(profile.runs)) == (4321, (), 1)
    assert "3 of 10 outputs were wrong" in notes(profile, "warning")


@pytest.mark.parametrize("name", ["tiling", "old tiling", "untiled", "microbenchmark", "mixed", "runtime"])
def test_equal_runs_stay_separate_and_share_their_scopes(name):
    one = read(LOGS[name])
    both = read(f"{LOGS[name]}  Runtime: {one.runs[0].runtime} cycles\n" * 2)
    assert (both.runs, both.scopes, durations(both)) == (one.runs * 2, one.scopes, durations(one))


def test_each_run_keeps_its_own_figures():
    profile = read(harness(tiles("a", (1, 97, 2)), 110) + harness(tiles("a", (1, 197, 2)), 210, errors=1))
    assert [(run.runtime, run.errors) for run in profile.runs] == [(110, 0), (210, 1)]
    assert (profile.layers[0].minimum, profile.layers[0].maximum) == (100, 200)


@pytest.mark.parametrize("body", [CONV, DENSE, CONV + DENSE])
def test_inferences_inside_one_harness_are_runs_that_runtime_does_not_time(body):
    profile = read(harness(body * 3, 999999))
    assert (len(profile.runs), profile.duration, profile.complete) == (3, None, True)
    assert durations(profile) == durations(read(body))


def test_a_cut_run_loses_its_last_layer_and_spares_the_next_run():
    whole = LOGS["tiling"]
    profile = read(whole[: whole.index("[conv_L2][SB][9000 ops][Tile 1]")] + whole)
    assert [run.complete for run in profile.runs] == [False, True]
    assert [(layer.duration, layer.runs) for layer in profile.layers] == [(127531, 1), (892, 1)]
    assert "run.log:4: the run's output stops" in notes(profile, "loss")


def test_an_excerpt_is_read_with_a_warning():
    profile = read(CONV)
    assert (durations(profile), profile.complete) == ({"conv": 127531}, True)
    assert "if the log was cut" in notes(profile, "warning")


def test_a_runtime_below_the_layers_is_not_the_duration():
    profile = read(harness(CONV, 5000))
    assert profile.duration is None
    assert "5,000 is below the sum of the layers" in notes(profile, "warning")


def test_runs_in_different_units_are_refused():
    with pytest.raises(LogError, match=r"run\.log: the runs differ in their unit"):
        read(LOGS["tiling"] + LOGS["microbenchmark"])
