import json

import pytest

from hwprof import HwprofError
from hwprof_aie.design import read_design
from hwprof_aie.devices import BY_NAME
from support.aie import KERNELS, chess_map, elf, metadata, mlir_build, vitis_build


@pytest.mark.parametrize("part", ["..", ".", "aie", "aie/7_1", "aie/7_1/Release", "aie/7_1/Release/7_1"])
def test_vitis_rows_are_relative(tmp_path, part):
    design = read_design(vitis_build(tmp_path / "Work") / part)
    assert ([core.tile for core in design.cores], design.device.name) == ([(7, 4)], "aie-ml")
    assert design.metadata.clock_hz == 1_250_000_000


def test_a_relative_path_finds_the_metadata(tmp_path, monkeypatch):
    monkeypatch.chdir(vitis_build(tmp_path / "Work") / "aie/7_1/Release")
    for path in ("7_1", ".", ".."):
        assert read_design(type(tmp_path)(path)).cores[0].tile == (7, 4)


@pytest.mark.parametrize(("device", "name"), [("npu1_1col", "npu1"), (None, "aie-ml or npu1")])
def test_mlir_aie_rows_are_absolute(tmp_path, device, name):
    mlir_build(tmp_path / "aie.mlir.prj", tiles=("1_3", "0_2"), device=device)
    design = read_design(tmp_path)
    assert ([core.tile for core in design.cores], design.device.name) == ([(0, 2), (1, 3)], name)


def test_the_elf_file_beside_a_map_is_preferred(tmp_path):
    (mlir_build(tmp_path) / "main_core_0_2.elf.map").write_text(chess_map(KERNELS))
    for path in (tmp_path, tmp_path / "main_core_0_2.elf.map"):
        (core,) = read_design(path).cores
        assert core.program.functions[0].code


@pytest.mark.parametrize(("name", "tile"), [("7_1.MAP", (7, 4)), ("MAIN_CORE_0_3.ELF.MAP", (0, 3))])
def test_a_file_name_in_capitals_still_gives_the_tile(tmp_path, name, tile):
    (tmp_path / name).write_text(chess_map(KERNELS))
    assert read_design(tmp_path, BY_NAME["aie-ml"]).cores[0].tile == tile


def test_a_relative_row_is_never_guessed(tmp_path):
    (tmp_path / "7_1").write_bytes(elf(KERNELS))
    with pytest.raises(HwprofError, match="name the device"):
        read_design(tmp_path)
    assert read_design(tmp_path, BY_NAME["aie-ml"]).cores[0].tile == (7, 4)


def test_contradictions_are_refused(tmp_path):
    for name in ("a.prj", "b.prj"):
        mlir_build(tmp_path / name)
    (tmp_path / "empty").mkdir()
    for path, device, message in [
        (tmp_path, None, "both for tile 0:2"),
        (tmp_path / "a.prj", "npu2", "is AIE-ML code"),
        (tmp_path / "a.prj", "aie-ml", "row 2 has no core"),
        (vitis_build(tmp_path / "empty2"), "aie1", "the device is aie-ml"),
        (tmp_path / "empty", None, "no AI Engine core"),
        (tmp_path / "absent", None, "cannot read"),
    ]:
        with pytest.raises(HwprofError, match=message):
            read_design(path, BY_NAME.get(device))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(metadata(generation=5)), "hardware generation 5"),
        (json.dumps(metadata())[:-9], "damaged metadata"),
        (json.dumps(metadata()).replace("1250", "NaN"), "damaged metadata"),
        (json.dumps(metadata()).replace('"row": 1', '"row": -1'), "out of range"),
        ("{}", "lacks 'aie_metadata'"),
    ],
    ids=range(5),
)
def test_bad_metadata(tmp_path, text, message):
    (tmp_path / "aie_control_config.json").write_text(text)
    with pytest.raises(HwprofError, match=message):
        read_design(tmp_path)


@pytest.mark.parametrize(
    ("folder", "tile", "count", "name", "start", "size"),
    [
        ("vitis-one-core", (24, 1), 5, "my_kernel_function", 592, 8908),
        ("vitis-many-cores", (22, 1), 10, "f32_div", 2784, 1448),
        ("mlir-aie-chess", (0, 2), 8, "test_kernel", 448, 208),
    ],
)
def test_sample_maps(samples, folder, tile, count, name, start, size):
    (core,) = read_design(samples / "aie" / folder).cores
    found = {function.name: (function.start, function.size) for function in core.program.functions}
    assert (core.tile, len(found), found[name]) == (tile, count, (start, size))
