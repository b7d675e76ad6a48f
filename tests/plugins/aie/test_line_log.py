import pytest
from hypothesis import given
from hypothesis import strategies as st

from hwprof import Log, LogError
from hwprof_aie import line_log
from support.aie import DATA, durations, load, mlir_build, notes, write

#: Logs of version 1 must stay readable.
FIXTURE = (DATA / "version1.log").read_text()
LINES = FIXTURE.splitlines(keepends=True)
DURATIONS = {"conv1": 1920, "pool": 1720}


@pytest.mark.parametrize(
    "text",
    [
        FIXTURE,
        FIXTURE.rstrip(),
        "".join(f"[12:00:01] uart> {line.rstrip()} \r\nother output\n" for line in LINES),
        "".join(line * 2 for line in LINES),
        FIXTURE.replace("\n", ""),
    ],
    ids=range(5),
)
def test_the_log_stands_alone(tmp_path, text):
    profile = load(tmp_path, text)
    assert (durations(profile), profile.complete, profile.clock_hz) == (DURATIONS, True, 1.25e9)
    assert (len(profile.runs), profile.layers[0].counters) == (1, {"tile_lock_stalls": 1026})
    assert profile.scopes[0].details["location"] == "conv, tile 7:4, PC 448-640"


@pytest.mark.parametrize("lost", range(len(LINES)))
def test_every_lost_line_is_reported(tmp_path, lost):
    profile = load(tmp_path, "".join(LINES[:lost] + LINES[lost + 1 :]))
    assert "lacks 1 of its" in notes(profile, "loss")


@given(at=st.integers(0, len(FIXTURE) - 1), cut=st.integers(0, 90), inserted=st.text(max_size=3))
def test_damage_never_gives_a_wrong_number(at, cut, inserted):
    try:
        profile = line_log.parse(Log(FIXTURE[:at] + inserted + FIXTURE[at + cut :]), None)
    except LogError:
        return
    found = {layer.scope.id: layer.duration for layer in profile.layers}
    assert all(duration in (None, list(DURATIONS.values())[scope]) for scope, duration in found.items())
    assert not profile.complete or durations(profile) == DURATIONS


def test_one_run_lends_its_names_to_another(tmp_path):
    profile = load(tmp_path, "".join(LINES[3:]) + FIXTURE)
    assert (durations(profile), [run.complete for run in profile.runs]) == (DURATIONS, [False, True])


def test_another_plan_is_not_used(tmp_path):
    plan = write(tmp_path, build=mlir_build(tmp_path), functions="relu")
    profile = load(tmp_path, FIXTURE, plan=plan)
    assert durations(profile) == DURATIONS
    assert "not the one" in notes(profile, "warning")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIXTURE.replace("@aie1", "@aie2"), "version 2 is newer"),
        (FIXTURE.replace("*", "*0"), "every line"),
        (LINES[0], "before its first value"),
        ("mail me@aie1 today\n", "no profile found"),
    ],
    ids=range(4),
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(LogError, match=message):
        load(tmp_path, text)
