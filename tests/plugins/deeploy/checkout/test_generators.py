"""Deeploy's own scripts, unedited, with no simulator."""

import re
import shutil

import pytest

import hwprof
from support.deeploy_tree import KWS, MOBILENET, Tree


@pytest.mark.parametrize("version", ["devel", "wheel"])
def test_the_generic_runner_with_its_cmake(deeploy_checkout, tmp_path, version):
    if not shutil.which("cmake") or not shutil.which("ccache"):
        pytest.skip("needs cmake and ccache")
    tree = getattr(Tree, version)(deeploy_checkout, tmp_path)
    command = ["python", "deeployRunner_generic.py", "-t", f"Tests/{MOBILENET}", "--toolchain=GCC"]
    output = tree.succeed(
        "hwprof", "record", "-t", "host", "-o", "out.json", "--", *command, LLVM_INSTALL_DIR="/usr"
    )
    profile = hwprof.load(tree.folder / "out.json")
    assert (profile.complete, profile.unit, profile.runs[0].errors) == (True, "ns", 0)
    assert len(profile.layers) > 10
    assert output.index("Errors: 0") < output.rindex("(outside layers)")


def test_gap9_gets_probes_on_17_tiled_layers_and_the_reshape(tree, tmp_path):
    command = tree.generator(KWS, tmp_path, "--l1=115000", "--l2=1300000", platform="GAP9")
    tree.succeed("hwprof", "record", "-t", "gap9", "--scopes=all", "--generate-only", "--", *command)
    source = (tmp_path / "Network.c").read_text()
    # A layer with one tile has three stamps, and the Reshape has one.
    assert len(re.findall(r"hwprof_mark\([1-9]", source)) == 17 * 3 + 1
    assert len(re.findall(r"hwprof_core_mark\(\d", source)) == 17 * 2
    assert "pi_cl_cluster_nb_cores()" in source
    assert "CSR_PCER" not in source


def test_with_profiling_off_there_is_no_trace(tree, tmp_path):
    tree.succeed(*tree.generator(MOBILENET, tmp_path, "--l1=12000"))
    assert not any("hwprof" in path.read_text().lower() for path in tmp_path.glob("*.[ch]"))
