import pytest

from support.foreign_logs import CONV, LOGS, block, durations, harness, notes, read

LOG = LOGS["microbenchmark"]


@pytest.mark.parametrize(
    ("target", "unit", "assumed"),
    [(None, "active_cycles", True), ("siracusa", "active_cycles", False), ("gap9", "cycles", False)],
)
def test_the_target_decides_what_cycles_are(target, unit, assumed):
    profile = read(LOG, target)
    assert (durations(profile), profile.unit) == ({"conv": 2345, "add": 1234}, unit)
    assert ("assumed to be active cycles" in notes(profile, "warning")) == assumed
    assert ("active_cycles" in profile.counters) == (unit == "active_cycles")


def test_the_destroyed_runtime_is_not_the_duration():
    profile = read(LOG)
    assert (profile.duration, profile.runs[0].runtime, profile.complete) == (None, 1500, True)
    assert "1,500 is below the sum of the layers, 3,579" in notes(profile, "warning")


def test_zeros_of_unmodelled_counters_are_absent():
    profile = read(LOG)
    assert profile.layers[0].counters == {
        "active_cycles": 2345,
        "instructions": 700,
        "loads": 90,
        "stores": 60,
        "branches": 50,
        "taken_branches": 30,
        "compressed": 0,
        "load_stalls": 11,
        "icache_stalls": 120,
    }
    assert "does not model" in profile.absent["contention"]
    assert "external_store_cycles" in notes(profile, "warning")


def test_a_zero_is_real_where_the_memory_events_count():
    counters = read(block("a", 900, external=4)).layers[0].counters
    assert (counters["external_loads"], counters["external_load_cycles"], counters["contention"]) == (
        4,
        60,
        0,
    )


def test_one_counter_shown_for_every_event_is_not_believed():
    profile = read(block("a", 900, instructions=900, loads=900, stores=900, branches=900, taken=900))
    assert profile.layers[0].counters == {"active_cycles": 900}
    assert "one counter" in profile.absent["loads"]


def test_taken_branches_that_repeat_the_branches_are_absent():
    assert "taken_branches" not in read(block("a", 900, taken=50)).counters


def test_mixed_with_tiling_times_come_from_tiles_and_counters_from_blocks():
    profile = read(harness(CONV + block("conv", 99000) + block("untiled", 800), 900))
    assert durations(profile) == {"conv": 127531, "untiled": None}
    assert [layer.counters["active_cycles"] for layer in profile.layers] == [99000, 800]
    assert (profile.unit, profile.duration, profile.complete) == ("cycles", None, True)


def test_a_replay_is_counted_once():
    body = block("a", 900) + block("b", 800)
    profile = read(harness(f"{body}[perf] records=2\n{body}", 850))
    assert (len(profile.runs), durations(profile)) == (1, {"a": 900, "b": 800})


@pytest.mark.parametrize("damaged", ["  23\ufffd5", "  2845", "  23 5", "  \ufffd345", "  234"])
def test_a_damaged_count_is_lost(damaged):
    profile = read(LOG.replace("  2345", damaged))
    assert durations(profile) == {"conv": None, "add": 1234}
    assert "run.log:4: in the block of 'conv'" in notes(profile, "loss")


def test_a_block_without_its_title_is_not_taken_for_another():
    profile = read(LOG.replace("Statistics: add", "Stat\ufffdstics: add"))
    assert durations(profile) == {"conv": 2345}
    assert "whose title is lost" in notes(profile, "loss")
