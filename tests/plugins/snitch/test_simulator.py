"""The port on GVSoC's Snitch cluster, with snRuntime and Deeploy's harness."""

import shutil

import pytest

import hwprof
from hwprof import Kind
from hwprof.testing import Conformance
from support.deeploy_tree import Tree
from support.simulator import HARNESS, simulate

#: Every core runs a network, so the workers wait at a barrier for what the master gives them.
FORK = """
#include "snrt.h"
static void (*volatile job)(void *);
static void fork(void (*function)(void *)) {
  job = function;
  snrt_cluster_hw_barrier();
  if (function) snrt_cluster_hw_barrier();
}
"""
ENTRY = """
static void entry(void) {
  if (snrt_is_dm_core()) {
    on_master();
    fork(0);
  } else {
    for (snrt_cluster_hw_barrier(); job; snrt_cluster_hw_barrier()) {
      job(0);
      snrt_cluster_hw_barrier();
    }
  }
}
"""


class TestSnitch(Conformance):
    target, entry, fork = "snitch", "on_master", "fork(function)"
    iterations, patience = 200, 5000

    @pytest.fixture(autouse=True)
    def _find_simulator(self, sim_command):
        self.command = sim_command

    def run(self, sources):
        folder = shutil.copytree(HARNESS, sources[0].parent, dirs_exist_ok=True)
        includes = "".join(f'#include "{source.name}"\n' for source in sources)
        (folder / "program.h").write_text(FORK + includes + ENTRY)
        return simulate(self.command, folder, "snitch").read_text()


def test_tiles_belong_to_the_dma_core_and_kernels_to_the_others(sim_command, deeploy_checkout, tmp_path):
    tree, folder = Tree.devel(deeploy_checkout, tmp_path), tmp_path / "build"
    generator = tree.generator(
        "Models/microLlama/FP32/microLlama1", folder, "--l1=20000", "--l2=4000000", platform="Snitch"
    )
    tree.succeed("hwprof", "record", "-t", "snitch", "--generate-only", "--scopes=all", "--", *generator)
    profile = hwprof.load(simulate(sim_command, folder, "snitch"), strict=True)
    tiles = profile.rows(Kind.TILE)
    assert set(profile.spans.core[tiles]) == {8}
    assert sorted(profile.spans.core[profile.rows(Kind.KERNEL)]) == sorted([*range(8)] * len(tiles))
    assert sum(layer.duration for layer in profile.layers) == pytest.approx(profile.duration, rel=0.05)
