import pytest

from hwprof import Kind, LogError
from support.foreign_logs import CONV, DENSE, LOGS, durations, harness, notes, old_tiles, read, tiles


def without(text, *pieces):
    return "".join(line for line in text.splitlines(True) if not all(piece in line for piece in pieces))


def spans(profile, kind, level):
    found = map(profile.span, profile.rows(kind).tolist())
    return [span for span in found if span.scope.level == level]


def test_a_layer_is_the_sum_of_its_outermost_tiles():
    profile = read(LOGS["tiling"])
    assert durations(profile) == {"conv": 127531, "dense": 892}
    assert (profile.duration, profile.unit, profile.source) == (130000, "cycles", "deeploy-tiling")
    assert profile.complete
    assert not notes(profile, "warning")


def test_operations_count_once_and_zero_is_unknown():
    profile = read(harness(CONV + tiles("", (1, 2, 3)), 130000))
    assert [(layer.name, layer.scope.operations) for layer in profile.layers] == [("conv", 9000), ("", None)]


def test_inner_tiles_lie_in_the_kernel_of_their_outer_tile():
    profile = read(harness(DENSE, 1000))
    inner = spans(profile, Kind.TILE, "L2")
    parents = [profile.span(tile.parent) for tile in inner]
    assert [(tile.index, tile.duration) for tile in inner] == [(0, 110), (1, 212), (2, 314)]
    assert [(parent.index, parent.duration) for parent in parents] == [(0, 340), (0, 340), (1, 330)]
    assert {(parent.scope.kind, parent.scope.double_buffered) for parent in parents} == {(Kind.COMPUTE, True)}
    assert [scope.name for scope in profile.scopes[2:]] == ["tile", "input wait", "kernel", "output wait"] * 2


def test_a_total_that_wrapped_is_the_sum_of_its_parts():
    profile = read(tiles("slow", (10, 2**32 - 5, 10)))
    assert durations(profile) == {"slow": 2**32 + 15}
    assert profile.complete


def test_old_l3_tiles_get_their_kernel_from_the_l2_tiles():
    text = old_tiles("fc", (1, 20, 3), (2, 30, 4)) + old_tiles(
        "fc", (100, None, 7), (200, None, 8), level="L3"
    )
    profile = read(harness(text, 400))
    (outer,) = spans(profile, Kind.TILE, "L3")
    assert durations(profile) == {"fc": 375}
    assert (outer.count, spans(profile, Kind.COMPUTE, "L3")[0].duration) == (2, 60)
    assert profile.complete
    assert "0.2.0 does not time the kernel" in notes(profile, "info")


def test_the_tutorial_puts_a_space_before_the_level():
    assert durations(read(old_tiles("A_B", (1, 2, 3)).replace("_L2", " L2"))) == {"A_B": 6}


@pytest.mark.parametrize(
    ("text", "conv", "loss"),
    [
        (without(CONV, "Tile 1] Kernel"), 127531, "run.log:8: L2 tile 1 of 'conv' lacks its Kernel line"),
        (without(CONV, "Tile 1] Total"), 127531, "lacks its Total line"),
        (CONV.replace(":  4000", ":  4900"), 127531, "Total of 4,035, but its parts add to 4,935"),
        (CONV.replace(":  4035", ":  4935"), None, "Total of 4,935, but its parts add to 4,035"),
        (CONV.replace(":  4000", ":  4\ufffd00"), 127531, "run.log:9: a tile's line is garbled"),
        (CONV.replace("v_L2][SB][9000 ops][Tile 1] K", "x_L2][SB][9000 ops][Tile 1] K"), 127531, "garbled"),
        (without(CONV, "Tile 0]"), None, "L2 tiles of 'conv': 1 missing before tile 1"),
        (without(CONV, "[Tile"), None, "no tile follows the header of 'conv'"),
        (CONV.replace("[Tile 1]", "[Tile ?]"), None, "run.log:8: a tile's line is garbled"),
    ],
)
def test_damage_is_stated_and_spoils_only_what_it_touches(text, conv, loss):
    profile = read(harness(text + DENSE, 130000))
    assert durations(profile) == {"conv": conv, "dense": 892}
    assert not profile.complete
    assert loss in notes(profile, "loss")


def test_a_part_that_the_total_contradicts_is_dropped():
    profile = read(harness(CONV.replace(":  4000", ":  4900"), 130000))
    assert [span.duration for span in spans(profile, Kind.COMPUTE, "L2")] == [123456, None]
    assert [span.duration for span in spans(profile, Kind.INPUT_WAIT, "L2")] == [30, 20]


@pytest.mark.parametrize("lost", [("_L3",), ("_L3]", "Tile 1]")])
def test_l2_tiles_do_not_pass_for_a_layer_whose_l3_tiles_are_lost(lost):
    profile = read(harness(without(DENSE, *lost) + CONV, 130000))
    assert durations(profile) == {"dense": None, "conv": 127531}
    assert not profile.complete


def test_without_its_header_no_inner_tile_goes_under_the_wrong_outer_tile():
    lines = DENSE.splitlines(True)
    profile = read(harness("".join(lines[:9] + lines[10:]), 1000))
    assert durations(profile) == {"dense": 892}
    assert [span.count for span in spans(profile, Kind.TILE, "L3")] == [2]
    assert "2 L3 tiles but 1 blocks" in notes(profile, "loss")


def test_snitch_is_refused_by_name():
    with pytest.raises(LogError, match=r"run\.log: line 3: Snitch's per-core form"):
        read(harness("[add_L2][SB][0 ops][Tile 0][Core 3] Kernel took 5 cycles\n", 100))
