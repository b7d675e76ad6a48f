import subprocess
import sys

from support.aie import KERNELS, aie_pc_line, jump, mlir_build, vitis_build


def test_functions(cli, tmp_path):
    functions = KERNELS | {"wrap\x1b[2J": (2000, jump(448))}
    result = cli("aie", "functions", vitis_build(tmp_path, functions, kernels=["conv.a", "dense.b"]))
    assert result.stdout.splitlines() == [
        "tile  start  size  last  stop  function",
        "7:4   448    194   640   640   conv",
        "7:4   832    174   1004  1004  pool(int*)",
        "7:4   1024   18    1040  1040  relu",
        "7:4   2000   16    2014  -     wrap\\x1b[2J  [it leaves by a tail call at 2000]",
    ]
    assert "dense runs on tile 7:4" in result.stderr
    assert "conv" not in result.stderr


def test_ports(cli, tmp_path):
    assert cli("aie", "ports", tmp_path).status == 2
    rows = [line.split() for line in cli("aie", "ports", vitis_build(tmp_path)).stdout.splitlines()]
    assert (rows[2], rows[-1]) == (
        ["6", "output", "lenet.prod_out1", "prod_out1"],
        ["2", "input", "lenet.ddr", "ddr"],
    )


def test_from_a_function_name_to_a_report(cli, tmp_path):
    options = ("-O", f"build={mlir_build(tmp_path)}", "-O", "functions=conv1=conv,pool")
    assert cli("instrument", "-t", "aie", *options, "-o", tmp_path / "out").status == 0
    log = tmp_path / "run.log"
    log.write_text(aie_pc_line((0, 2), 448, 640, 7000) + aie_pc_line((0, 2), 832, 1004, 900, counter=1))
    report = ("report", log, "--plan", tmp_path / "out" / "hwprof-plan.json", "--format")
    rows = [line.split(",")[:3] for line in cli(*report, "csv").stdout.splitlines()]
    assert rows == [["name", "duration", "unit"], ["conv1", "7000", "cycles"], ["pool", "900", "cycles"]]
    for form in ("tree", "json", "markdown", "html"):
        assert "conv1" in cli(*report, form).stdout


def test_starting_hwprof_loads_no_heavy_library():
    heavy = {"elftools", "jinja2", "configupdater", "pydemumble"}
    code = f"import sys, hwprof_aie; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
