import pytest

from hwprof import ModelError
from support.aie import mlir_build, vitis_build, write

GOOD = "[Debug]\naie_pc=true\n[Runtime]\nverbosity=6\n[AIE_pc_settings]\naddresses=0,2:448:640;0,2:832:1004\n"


def generated(tmp_path, existing=None, functions="conv,pool", **options):
    if existing is not None:
        (tmp_path / "old.ini").write_bytes(existing.encode())
        options["xrt_ini"] = tmp_path / "old.ini"
    write(tmp_path / "out", build=mlir_build(tmp_path), functions=functions, **options)
    return {path.name: path.read_text() for path in (tmp_path / "out").glob("*.ini")}


def test_a_new_file(tmp_path):
    assert generated(tmp_path) == {"xrt.ini": GOOD}


def test_a_third_range_gets_a_run_of_its_own(tmp_path):
    second = GOOD.replace("448:640;0,2:832:1004", "1024:1040")
    assert generated(tmp_path, functions="conv,pool,relu") == {"xrt.ini": GOOD, "xrt-run2.ini": second}


@pytest.mark.parametrize("form", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n  ")])
def test_existing_settings_and_comments_survive(tmp_path, form):
    old = (
        "# mine\n[Runtime]\nverbosity = 7\nCamelCase=50%;x\n\n[Debug]\n; why\naie_pc=false\nml_timeline=true"
    )
    text = generated(tmp_path, form(old))["xrt.ini"]
    assert text == old.replace("false", "true") + "\n" + GOOD[GOOD.index("[AIE") :]


def test_settings_that_would_hide_the_results_are_changed(tmp_path, capsys):
    text = generated(tmp_path, "[Runtime]\nverbosity=4\nruntime_log=null\n[Debug]\naie_profile=true\n")[
        "xrt.ini"
    ]
    assert "verbosity=6\nruntime_log=console\n" in text
    assert "aie_profile is on" in capsys.readouterr().err


def test_the_file_in_the_output_folder_is_merged_not_replaced(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "xrt.ini").write_text("[Emulation]\ndebug_mode=gui\n")
    for _ in range(2):
        assert generated(tmp_path) == {"xrt.ini": "[Emulation]\ndebug_mode=gui\n" + GOOD}


@pytest.mark.parametrize("old", ["[Debug]\na=1\n[Debug]\n", "[Debug]\na=1\na=2\n", "[Debug]\n\naie_pc\n"])
def test_a_file_that_xrt_rejects_is_left_alone(tmp_path, old):
    with pytest.raises(ModelError, match=r"old\.ini:3: XRT ignores the whole file"):
        generated(tmp_path, old)


def test_no_file_where_aie_pc_cannot_measure(tmp_path, capsys):
    assert generated(tmp_path, measure="self") == {}
    write(tmp_path / "out", build=vitis_build(tmp_path / "Work"), functions="conv")
    assert not (tmp_path / "out" / "xrt.ini").exists()
    messages = capsys.readouterr().err
    assert "needs a stop PC" in messages
    assert "NPUs only" in messages


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("", "", 0, "ok  0,2:832:1004: pool"),
        ("\n", " \r\n", 0, "ok  0,2:448:640: conv"),
        ("0,2:448:640;0,2:832:1004", '"0, 2:448:640;"', 0, "conv"),
        ("640", "628", 0, "the fifth delay slot of its return is at 640"),
        ("448", "0x1c0", 2, "reads the hexadecimal 0x1c0 as 0; write 448"),
        ("1004", "1004;0,2:1024:1040", 2, "ignores a third"),
        ("640", "16832", 2, "14 bits"),
        ("0,2:448", "0,1:448", 2, "row 1 has no core"),
        ("0,2:448", "0,3:448", 2, "no program for tile 0:3"),
        ("640", "641", 2, "odd"),
        ("640", "630", 2, "inside the bundle at 628"),
        ("448:640", "640:448", 2, "before the start"),
        ("448:640", "448", 2, "silently skips"),
        ("448", "conv", 2, "'conv' is not a decimal number"),
        ("=6", "=5", 2, "verbosity is '5'"),
        ("=6", "=6 ; info", 2, "verbosity is '6 ; info'"),
        ("=6", "=6\nruntime_log=null", 2, "discarded"),
        ("true", "True", 2, "aie_pc is 'True'"),
        ("AIE_pc", "aie_pc", 2, "addresses is missing"),
        ("[Debug]", "\ufeff[Debug]", 2, "byte order mark"),
    ],
)
def test_checking_a_hand_written_file(cli, tmp_path, old, new, status, message):
    (tmp_path / "xrt.ini").write_bytes(GOOD.replace(old, new).encode())
    result = cli("aie", "check", tmp_path / "xrt.ini", "--build", mlir_build(tmp_path))
    assert result.status == status
    assert message in result.stdout


def test_checking_without_a_build(cli, tmp_path):
    (tmp_path / "xrt.ini").write_text(GOOD)
    assert cli("aie", "check", tmp_path / "xrt.ini").status == 0
    assert "NPUs only" in cli("aie", "check", tmp_path / "xrt.ini", "--device", "aie1").stdout


def test_a_run_file_of_an_earlier_plan_is_pointed_out(tmp_path, capsys):
    build = mlir_build(tmp_path / "build")
    write(tmp_path, build=build, functions="conv,pool,relu")
    write(tmp_path, build=build, functions="conv")
    assert "xrt-run2.ini is left from an earlier plan" in capsys.readouterr().err
