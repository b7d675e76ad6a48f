import re

import pytest

from hwprof.model.memory import live_bytes


@pytest.mark.parametrize("settings", [{"l1": 600}, {"l1": 2000}], ids=["tiles", "whole"])
def test_tiles_fill_the_arena_that_the_code_takes(deeploy, tmp_path, settings):
    plan = deeploy.generate(tmp_path, {"target": "siracusa"}, **settings)
    source = (tmp_path / "Network.c").read_text()
    arena = int(re.search(r"MEMORYARENA_L1 = .*?sizeof\(int8_t\) \* (\d+)", source, re.S)[1])
    tiles = [each for each in plan.allocations if each.level == "L1" and each.offset_bytes is not None]
    assert max(each.offset_bytes + each.size_bytes for each in tiles) == arena
    assert {each.offset_bytes for each in tiles} >= set(
        map(int, re.findall(r"MEMORYARENA_L1 \+ (\d+)", source))
    )
    assert min(live_bytes(tiles, len(plan.schedule))) > 0
