import json

import pytest

import hwprof
from support.aie import durations, load, notes


def trace(*events, name="core_trace for tile2,1", pid=0):
    """Each event is a name, a first cycle, and an end or None."""
    records = [{"name": "process_name", "ph": "M", "pid": pid, "args": {"name": name}}]
    for event, *cycles in events:
        edges = zip("BE", cycles, strict=True)
        records += [{"name": event, "ph": ph, "pid": pid, "ts": ts} for ph, ts in edges if ts is not None]
    return records


def kernel(begin, end):
    return ("INSTR_EVENT_0", begin, begin + 1), ("INSTR_EVENT_1", end, end + 1)


def test_calls_and_what_happens_inside_them(tmp_path):
    stalls = ("LOCK_STALL", 0, 110), ("LOCK_STALL", 150, 155), ("LOCK_STALL", 390, None)
    records = trace(*kernel(100, 200), *kernel(300, 420), *stalls)
    records += trace(*kernel(5, 9), name="core_trace for tile3,0", pid=1)
    records += trace(*kernel(5, 99), name="shim_trace for tile0,0", pid=2)
    profile = load(tmp_path, json.dumps(records))
    assert durations(profile) == {"tile 0:3": 4, "tile 1:2": 220}
    assert [layer.counters for layer in profile.layers] == [{}, {"lock_stalls": 45}]
    assert (profile.unit, profile.clock_hz, profile.complete) == ("cycles", None, True)


def test_a_mark_without_its_partner_is_a_loss(tmp_path):
    profile = load(tmp_path, json.dumps(trace(("INSTR_EVENT_0", 1, 2), *kernel(100, 200))))
    assert (durations(profile), profile.complete) == ({"tile 1:2": 100}, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(trace(*kernel(1, 9)))[:-9], "truncated"),
        (json.dumps(trace(*kernel(1.5, 9))), "not a number of cycles"),
        (json.dumps(trace(*kernel(100, 200), *kernel(10, 20))), "back in time"),
        (json.dumps([*trace(), {}]), "lacks a field"),
        (json.dumps(trace(("LOCK_STALL", 1, 2))), "put event0"),
    ],
    ids=range(5),
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(hwprof.LogError, match=message):
        load(tmp_path, text)


def test_the_sample(samples):
    profile = hwprof.load(samples / "aie" / "mlir-aie-trace" / "trace-excerpt.json")
    assert profile.spans.duration.tolist() == [72, 72]
    assert profile.layers[0].counters == {"vector_instructions": 64, "lock_stalls": 0}
    assert "tile 1:2: 1 event0()" in notes(profile, "loss")
