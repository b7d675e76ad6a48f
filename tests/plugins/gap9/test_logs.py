"""Logs from the vendor's public simulator."""

from pathlib import Path

import hwprof
from hwprof import Kind

LOGS = Path(__file__).parents[2] / "fixtures/gap9"


def test_the_controller_has_the_layers_and_each_worker_its_kernels():
    profile = hwprof.load(LOGS / "kws_all_scopes.log", strict=True)
    assert (profile.target, profile.duration, profile.runs[0].errors) == ("gap9", 911493, 0)
    assert set(profile.spans.core[profile.rows(Kind.LAYER)]) == {8}
    assert sorted(profile.spans.core[profile.rows(Kind.KERNEL)]) == sorted([*range(8)] * 17)


def test_direct_access_keeps_every_tile():
    profile = hwprof.load(LOGS / "add_direct.log", strict=True)
    assert profile.duration == 446957
    assert profile.spans.index[profile.rows(Kind.TILE)].tolist() == list(range(220))
