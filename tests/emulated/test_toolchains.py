"""Both compilers and both linkers, at each optimisation level, against an SDK as strict as the real one."""

import attrs
import pytest

import hwprof
from support.rv32 import Board

#: `table` stands for Deeploy's tiling tables, which start-up loads into L1.
PROGRAM = r"""
#define HWPROF_IMPLEMENTATION
#include "hwprof.h"

PI_L1 volatile uint32_t table[3] = {11, 22, 33};

static void work(void *unused) {
  uint32_t rounds = 1 + 10 * pi_core_id();
  (void)unused;
  HWPROF_BEGIN(work);
  __asm__ __volatile__("1: addi %0, %0, -1; bnez %0, 1b" : "+r"(rounds));
  HWPROF_END(work);
}

int main(void) {
  BEFORE;
  HWPROF_BEGIN(network);
  printf("team %u\n", (unsigned)pi_cl_team_nb_cores());
  for (int i = 0; i < FORKS; i++) {
    HWPROF_BEGIN(layer);
    pi_cl_team_fork(TEAM, work, 0);
    HWPROF_END(layer);
  }
  HWPROF_END(network);
  printf("table %u %u %u\n", (unsigned)table[0], (unsigned)table[1], (unsigned)table[2]);
  return 0;
}
"""
FORKS = 3


def write(folder, target, before="", team="NUM_CORES", **options):
    hwprof.instrument(None, target, regions=["layer"], core_regions=["work"], **options).write(folder)
    defines = f"#define FORKS {FORKS}\n#define TEAM {team}\n#define BEFORE {before}\n"
    (folder / "main.c").write_text(defines + PROGRAM)
    return [folder / "main.c"]


def work(folder, output):
    """Return the instructions of each execution on each core, beyond those of core 0's first."""
    (folder / "run.log").write_text(output)
    profile = hwprof.load(folder / "run.log", strict=True)
    spans = [span for span in map(profile.span, range(len(profile.spans))) if span.scope.name == "work"]
    each = [(s.core, s.values["active_cycles"] / s.count) for s in spans for _ in range(s.count)]
    return [(core, round(value - min(each)[1], 6)) for core, value in sorted(each)]


def expected(cores):
    return [(core, 20 * core) for core in range(cores) for _ in range(FORKS)]


@pytest.mark.parametrize("optimisation", ["-O0", "-O2", "-O3", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("target", "options"),
    [
        pytest.param("siracusa", {"l1_bytes": 900}, id="copies"),
        pytest.param("siracusa", {"summary": 1}, id="summary"),
        pytest.param("gap9", {"l1_bytes": 900}, id="gap9"),
    ],
)
def test_figures_are_right_and_the_applications_l1_is_whole(
    tmp_path, target, options, compiler, optimisation
):
    board = Board(target, compiler, workers=2, optimisation=optimisation, l2_end=4)
    sources = write(tmp_path, target, **options)
    built = board.build(sources)
    assert built.returncode == 0, built.stderr
    for linker in ("ld", "lld"):
        assert attrs.evolve(board, linker=linker).link(sources).returncode == 0
        output = board.execute(sources)
        assert "table 11 22 33" in output, linker
        assert work(tmp_path, output) == expected(2), linker


@pytest.mark.parametrize(
    ("linker", "l2_end", "whole"), [("lld", 4, False), ("lld", 0, True), ("ld", 4, True)]
)
def test_the_stand_in_shifts_l1_as_the_sdk_does(tmp_path, linker, l2_end, whole):
    (tmp_path / "main.c").write_text(
        "#include <pmsis.h>\n#include <stdio.h>\nPI_L1 volatile uint64_t wide = 7;\n"
        'int main(void) { return printf("%u", (unsigned)wide); }\n'
    )
    assert (Board(linker=linker, l2_end=l2_end).run([tmp_path / "main.c"]) == "7") == whole


@pytest.mark.parametrize("target", ["siracusa", "gap9"])
def test_a_core_without_a_stack_is_not_forked(tmp_path, target):
    output = Board(target, task_cores=3).run(write(tmp_path, target, team=0))
    assert "team 3" in output
    assert work(tmp_path, output) == expected(3)


def test_a_smaller_team_stays_so_and_a_later_fork_has_all_its_counters(tmp_path):
    output = Board().run(write(tmp_path, "siracusa", "pos_team_config_offload(2)"))
    assert "team 2" in output
    assert work(tmp_path, output) == expected(8)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", ["siracusa", "gap9"])
def test_the_compiler_knows_how_far_it_is_across_an_eviction(tmp_path, target, compiler):
    """Eight of them are beyond the 4 KiB that a conditional branch reaches."""
    before = f"if (table[0] == 11) {{ {'hwprof_evict();' * 8} table[1] = 44; }}"
    assert "table 11 44 33" in Board(target, compiler).run(write(tmp_path, target, before))


@pytest.mark.parametrize("optimisation", ["-O2", "-O3"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("target", ["siracusa", "gap9"])
def test_every_round_that_times_a_probe_runs_the_same_code(tmp_path, target, compiler, optimisation):
    """An unrolled round would be fetched from L2 while it is timed, which doubles the price."""
    planner = hwprof.instrument(None, target, scopes="all").planner()
    planner.add_kernel(planner.add_layer("layer"), "kernel", repeats=8)
    (tmp_path / "hwprof.h").write_text(planner.build().artifacts["hwprof.h"])
    source = tmp_path / "main.c"
    source.write_text('#define HWPROF_IMPLEMENTATION\n#include "hwprof.h"\nint main(void) { return 0; }\n')
    built = Board(target, compiler, optimisation=optimisation).build([source])
    assert built.returncode == 0, built.stderr
    assert source.with_suffix(".o").read_bytes().count(b"\x13\0\0\0" * 160) == 1
