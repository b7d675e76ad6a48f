from types import SimpleNamespace

import pytest

import hwprof
from hwprof import LogError
from hwprof.logs.parsing import load_plan
from support.foreign_logs import LOGS, durations, notes, read


def load_with(tmp_path, text, parse_log):
    (tmp_path / "run.log").write_text(text)
    plugin = SimpleNamespace(hwprof_parse_log=hwprof.hookimpl(parse_log))
    return hwprof.load(tmp_path / "run.log", registry=hwprof.make_registry(mine=plugin))


def test_a_file_with_no_profile_lists_the_formats():
    with pytest.raises(LogError, match=r"run\.log: no profile found.*--profileTiling.*AutoTiler"):
        read("make: Nothing to be done for 'all'.\n")


def test_a_second_format_is_named():
    profile = read(LOGS["autotiler"] + LOGS["tiling"])
    assert durations(profile) == durations(read(LOGS["tiling"]))
    assert "also holds a log in the format autotiler" in notes(profile, "warning")


def test_a_runtime_that_belongs_to_no_run_is_named():
    profile = read(LOGS["runtime"] + LOGS["autotiler"])
    assert profile.source == "autotiler"
    assert "deeploy-runtime" in notes(profile, "warning")


def refuse(log):
    raise LogError("mine is damaged")


def test_a_bare_runtime_does_not_hide_a_refusal(tmp_path):
    with pytest.raises(LogError, match="mine is damaged"):
        load_with(tmp_path, LOGS["runtime"], refuse)


def test_a_refusal_does_not_hide_another_format(tmp_path):
    profile = load_with(tmp_path, LOGS["tiling"], refuse)
    assert profile.duration == 130000
    assert "mine is damaged" in notes(profile, "warning")


def test_a_parser_that_crashes_is_named_and_the_others_still_read(tmp_path):
    profile = load_with(tmp_path, LOGS["tiling"], lambda log: 1 / 0)
    assert profile.duration == 130000
    assert "plugin 'mine' failed in hwprof_parse_log" in notes(profile, "warning")


def test_a_garbled_runtime_makes_any_log_incomplete():
    profile = read(LOGS["tiling"].replace("130000", "13\ufffd000"))
    assert (profile.duration, profile.complete) == (None, False)


def test_a_log_is_no_plan(tmp_path):
    (tmp_path / "run.log").write_text(LOGS["tiling"])
    with pytest.raises(LogError, match="it is not a plan"):
        load_plan(tmp_path / "run.log")
