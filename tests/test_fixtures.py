"""Files of every format version stay readable, whole. Add new ones; never regenerate these.

The logs are GVSoC's output, for code from Deeploy's test models.
"""

from pathlib import Path

import pytest

import hwprof
from hwprof.logs.parsing import load_plan

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize(
    ("name", "target", "layers", "spans", "duration", "runtime", "sum_of_spans"),
    [
        ("v1/add_446_tiles.log", "siracusa", 1, 1787, 148_760, 150_542, 589_698),
        ("v1/kws_all_scopes.log", "siracusa", 18, 223, 931_349, 933_358, 10_827_146),
        ("v1/mobilenet_l3_double.log", "siracusa", 10, 119, 183_485, 185_211, 753_952),
        ("v1/mobilenet_l3_double.json", "siracusa", 10, 119, 183_485, 185_211, 753_952),
        ("v1/mobilenet_summary.log", "pulpopen", 10, 11, 119_773, 122_885, 235_708),
    ],
)
def test_logs_and_profiles(name, target, layers, spans, duration, runtime, sum_of_spans):
    profile = hwprof.load(FIXTURES / name, strict=True)
    assert (profile.target, len(profile.layers), len(profile.spans)) == (target, layers, spans)
    assert (profile.duration, profile.runs[0].runtime, profile.runs[0].errors) == (duration, runtime, 0)
    assert profile.spans.duration.sum() == sum_of_spans


def test_the_plan():
    plan = load_plan(FIXTURES / "v1/hwprof-plan.json")
    assert (plan.platform.name, plan.options.counters) == ("gap9", ("loads",))
    assert [scope.name for scope in plan.scopes] == ["network", "step"]


def test_the_unbalanced_convolution_is_named(cli):
    text = " ".join(cli("report", FIXTURES / "v1/kws_all_scopes.log").stdout.split())
    assert "1. Idle or unbalanced cores" in text
    assert "_MERGE_CONVRQ_PASS_2 keeps cores 0, 2, 4, 6 active for 50%" in text
