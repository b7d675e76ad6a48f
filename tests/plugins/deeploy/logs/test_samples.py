import csv
import itertools

import pytest

import hwprof
from hwprof import Kind


def test_every_layer_of_every_sample(samples):
    with (samples / "deeploy" / "expected.csv").open() as stream:
        expected = list(csv.DictReader(stream))
    assert expected
    for name, rows in itertools.groupby(expected, lambda row: row["log"]):
        profile = hwprof.load(samples / "deeploy" / name, strict=True)
        found = [(layer.name, layer.duration) for layer in profile.layers]
        assert found == [(row["layer"], int(row["duration"])) for row in rows], name


@pytest.mark.parametrize(
    ("name", "layers", "parts"),
    [
        ("old_tutorial", 1, [571, 46559, 583]),
        ("db_pr138", 1, [1029, 45062, 246]),
        ("sb_fork_tail", 6, [8309, 10135, 4552]),
    ],
)
def test_published_tiling(samples, name, layers, parts):
    profile = hwprof.load(samples / "published" / f"deeploy_tiling_{name}.log", strict=True)
    kinds = (Kind.INPUT_WAIT, Kind.COMPUTE, Kind.OUTPUT_WAIT)
    assert [profile.spans.duration[profile.rows(kind)].sum() for kind in kinds] == parts
    assert (len(profile.layers), sum(layer.duration for layer in profile.layers)) == (layers, sum(parts))


@pytest.mark.parametrize(
    ("name", "cycles", "runtime", "counters"),
    [
        ("docs_add", 1442, None, {"instructions": 149, "icache_stalls": 724}),
        ("gap9_fork", 160079, 1727, {"instructions": 3463, "external_load_cycles": 147415, "contention": 2}),
        (
            "siracusa",
            8004175,
            801531,
            {
                "instructions": 6868143,
                "loads": 1022685,
                "stores": 277071,
                "load_stalls": 551623,
                "icache_stalls": 15322,
            },
        ),
    ],
)
def test_published_microbenchmarks(samples, name, cycles, runtime, counters):
    profile = hwprof.load(samples / "published" / f"deeploy_microbench_{name}.log", strict=True)
    assert sum(layer.duration for layer in profile.layers) == cycles
    assert {n: sum(layer.counters[n] for layer in profile.layers) for n in counters} == counters
    assert ([run.runtime for run in profile.runs], profile.duration) == ([runtime], None)
    assert ("taken_branches" in profile.absent) == (name == "gap9_fork")


def test_published_runtime(samples):
    profile = hwprof.load(samples / "published" / "deeploy_runtime_siracusa_plain.log", strict=True)
    assert (profile.duration, len(profile.runs)) == (8226975, 1)
