import json
import os

import pytest

import hwprof
from support.profiles import hostile_network, small_network


def everything(profile):
    return (
        [profile.span(row) for row in range(len(profile.spans))],
        profile.runs,
        profile.absent,
        profile.target,
    )


@pytest.mark.parametrize("make", [small_network, hostile_network])
def test_a_profile_comes_back_whole(tmp_path, make):
    make().save(tmp_path / "p.json")
    assert everything(hwprof.load(tmp_path / "p.json")) == everything(make())
    assert json.loads((tmp_path / "p.json").read_bytes())["tool_version"] == hwprof.__version__


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data.update(version=99), "version 99 is newer"),
        (lambda data: data.pop("version"), "no format version"),
        (lambda data: data["spans"]["duration"].pop(), "differ in length"),
        (lambda data: data["spans"]["duration"].__setitem__(0, 1.5), "damaged"),
        (lambda data: data["spans"]["scope"].__setitem__(0, 999), "does not exist"),
        (lambda data: data["scopes"][1].update(name=None), "damaged"),
        (lambda data: data["scopes"][1].update(operations=1.5), "damaged"),
        (lambda data: data["runs"][0].update(complete="false"), "damaged"),
        (lambda data: data["runs"][0].update(runtime=-1), "damaged"),
    ],
)
def test_a_newer_or_damaged_profile_is_refused(cli, tmp_path, change, cause):
    path = tmp_path / "p.json"
    small_network().save(path)
    data = json.loads(path.read_bytes())
    change(data)
    path.write_text(json.dumps(data))
    result = cli("report", path)
    assert result.status == 2
    assert cause in result.stderr


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "p.json").write_text("old")
    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(hwprof.HwprofError, match="No space"):
        small_network().save(tmp_path / "p.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
