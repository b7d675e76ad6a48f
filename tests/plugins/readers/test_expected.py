"""Every sample gives the figures of expected.csv, whose times are in each log's own unit."""

import csv
import subprocess
import sys

import pytest

import hwprof
from support.foreign_logs import notes
from support.tool_logs import FOLDER

with (FOLDER / "expected.csv").open() as stream:
    EXPECTED = {row["file"]: row for row in csv.DictReader(stream)}
NS = {"us": 10**3, "ms": 10**6}


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name):
    row, profile = EXPECTED[name], hwprof.load(FOLDER / name, strict=True)
    scale = NS.get(row["unit"], 1)
    assert (len(profile.layers), len(profile.runs)) == (int(row["layers"]), 1)
    assert profile.unit == ("ns" if row["unit"] in NS else row["unit"])
    assert profile.estimated == name.startswith("vela")
    assert "damage could not be seen" in notes(profile, "info")
    if row["total"] == "0":
        assert {profile.duration, *(layer.duration for layer in profile.layers)} == {None}
        assert "no measurement" in notes(profile, "warning")
    else:
        slowest = max(profile.layers, key=lambda layer: layer.duration)
        assert sum(layer.duration for layer in profile.layers) == round(float(row["total"]) * scale)
        assert slowest.name == row["slowest_layer"]
        assert slowest.duration == round(float(row["slowest_duration"]) * scale)


def test_only_the_reader_whose_mark_is_there_is_imported():
    code = f"import hwprof, sys; hwprof.load({str(FOLDER / 'dory.log')!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    found = {name.partition(".")[2] for name in modules.split() if name.startswith("hwprof_readers.")}
    assert found == {"dory", "tables", "text"}
