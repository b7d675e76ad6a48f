import pytest

from hwprof import OptionError
from hwprof_aie.design import read_design
from hwprof_aie.ranges import find_ranges
from support.aie import (
    KERNELS,
    PLAIN,
    RET,
    SLOTS,
    branch,
    call,
    chess_map,
    elf,
    jump,
    mlir_build,
    vitis_build,
)

FUNCTIONS = KERNELS | {
    "wrapper": (2000, jump(448)),
    "two_exits": (2100, branch(2130) + RET + SLOTS + PLAIN),
    "two_exits_and_a_call": (2200, call(448) + RET + SLOTS + PLAIN),
    "_Z3addi": (2300, PLAIN),
    "_Z3addf": (2400, PLAIN),
    "far": (16380, PLAIN),
}


@pytest.fixture
def design(tmp_path):
    return read_design(mlir_build(tmp_path, FUNCTIONS, tiles=("0_2", "1_2")))


@pytest.mark.parametrize(
    ("selector", "inclusive", "expected"),
    [
        ("pool", True, [((0, 2), 832, 1004, 1004), ((1, 2), 832, 1004, 1004)]),
        ("pool@1:2", False, [((1, 2), 832, 1004, None)]),
        ("add(int)@0:2", True, [((0, 2), 2300, 2316, 2316)]),
        ("wrapper@0:2", False, [((0, 2), 2000, 2014, None)]),
        ("two_exits@0:2", True, [((0, 2), 2100, 2146, None)]),  # it calls nothing, so its range is exact
        ("0x1c0-500@0:2", True, [((0, 2), 448, 500, 500)]),
    ],
)
def test_ranges(design, selector, inclusive, expected):
    found = find_ranges(design, selector, inclusive=inclusive)
    assert [(one.tile, one.start, one.last, one.stop) for one in found] == expected


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("wrapper", "tail call at 2000; name its callee conv, choose measure=self"),
        ("two_exits_and_a_call", "2 exits"),
        ("add", "ambiguous.*_Z3addi is add"),
        ("cnov", "did you mean 'conv'.*probably inlined.*noinline"),
        ("far", "14 bits"),
        ("448-16832@0:2", "14 bits, so the driver would program 448"),
        ("448-641@0:2", "odd"),
        ("448-630@0:2", "inside the bundle at 628"),
        ("448-642@0:2", "in no function"),
        ("640-448@0:2", "before the start"),
        ("448-640", "@COLUMN:ROW"),
        ("conv@0_2", "@COLUMN:ROW"),
        ("conv@0:1", "row 1 has no core"),
        ("conv@9:2", "no column 9"),
        ("conv@0:3", "no program for tile 0:3"),
    ],
)
def test_refusals(design, selector, message):
    with pytest.raises(OptionError, match=message):
        find_ranges(design, selector, inclusive=True)


def test_a_map_alone_gives_self_time_only(tmp_path):
    (tmp_path / "core_0_2.elf.map").write_text(chess_map(KERNELS))
    design = read_design(tmp_path)
    assert find_ranges(design, "conv", inclusive=False)[0].last == 640
    with pytest.raises(OptionError, match=r"a map alone.*give the ELF file"):
        find_ranges(design, "conv", inclusive=True)


def test_a_file_that_does_not_name_its_tile_needs_one(tmp_path):
    (tmp_path / "pi.elf").write_bytes(elf(KERNELS))
    design = read_design(tmp_path / "pi.elf")
    assert find_ranges(design, "conv@3:4", inclusive=True)[0].tile == (3, 4)
    with pytest.raises(OptionError, match="conv@COLUMN:ROW"):
        find_ranges(design, "conv", inclusive=True)


def test_a_placed_kernel_without_a_symbol_is_probably_inlined(tmp_path):
    design = read_design(vitis_build(tmp_path, kernels=["dense.k[0]"]))
    with pytest.raises(OptionError, match=r"dense runs on tile 7:4.*probably inlined.*noinline"):
        find_ranges(design, "dense", inclusive=False)
