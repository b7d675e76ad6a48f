"""The real recorder on the emulated RV32 core, with a trace in GVSoC's two formats and the truth about it."""

import collections
from types import SimpleNamespace

import pytest

import hwprof
from support.recorder import WARNINGS
from support.rv32 import Board

PROGRAM = r"""#define HWPROF_IMPLEMENTATION
#include "hwprof.h"
volatile uint32_t cell = 7;
static inline __attribute__((always_inline)) void touch(void) {
  cell += 3; /* line 5 */
}
__attribute__((noipa)) void leaf(int rounds) {
  while (rounds--) touch();
}
__attribute__((noipa)) void tail(int rounds) { leaf(rounds); }
__attribute__((noipa)) uint32_t descend(uint32_t depth) {
  uint32_t below = depth ? descend(depth - 1) : 1;
  return cell / (below | 1);
}
int main(void) {
  for (int run = 1; run <= 2; run++) {
    HWPROF_BEGIN(network);
    HWPROF_BEGIN(first);
    tail(ROUNDS * run);
    HWPROF_END(first);
    for (int i = 0; i < 20; i++) {
      HWPROF_BEGIN(second);
      descend(3);
      leaf(1);
      HWPROF_END(second);
    }
    HWPROF_END(network);
  }
  return 0;
}
"""
DIVISION_CYCLES = 30
_NAMES = {0x37: "lui", 0x17: "auipc", 0x6F: "jal", 0x67: "jalr"}


def simulate(folder, rounds=50, **options):
    """Return the `elf` file, the `log`, and `steps` of (cycle, address, encoding, name, operands)."""
    pytest.importorskip("unicorn")
    from unicorn.riscv_const import UC_RISCV_REG_X0

    from support.rv32.cluster import Cluster

    steps = []

    class Traced(Cluster):
        def _step(self, cpu, address, size, data):
            word = int.from_bytes(cpu.mem_read(address, 4), "little")
            name, operands = _NAMES.get(word & 0x7F, "other"), ""
            if word & 0x707F == 0x2003:
                offset = (word >> 20) - (word >> 31 << 12)
                name, operands = (
                    "lw",
                    f" PA:{cpu.reg_read(UC_RISCV_REG_X0 + (word >> 15 & 31)) + offset:08x} ",
                )
            name = "divu" if word & 0xFE00707F == 0x02005033 else name
            steps.append((self.now, address, word, name, operands))
            super()._step(cpu, address, size, data)
            self.now += (DIVISION_CYCLES - 1) * (name == "divu")

    hwprof.instrument(None, "siracusa", regions=["first", "second"], **options).write(folder)
    (folder / "main.c").write_text(PROGRAM)
    board = Board()
    built = board.build([folder / "main.c"], [*WARNINGS, "-g", f"-DROUNDS={rounds}"])
    assert built.returncode == 0, built.stderr
    (folder / "run.log").write_text(Traced(board).run(folder / "main.elf"))
    return SimpleNamespace(elf=folder / "main.elf", log=folder / "run.log", steps=steps)


def long_lines(steps, path="/chip/cluster/pe0/insn"):
    return [
        f"{cycle * 13888}: {cycle}: [\x1b[34m{path:60}\x1b[0m] {'f:0':33}"
        f"M {address:08x} {name:20}{operands}\n"
        for cycle, address, _, name, operands in steps
    ]


def short_lines(steps):
    return [
        f"{cycle * 13888}ps {cycle} M {address:08x} {word:08x} {name} {operands}\n"
        for cycle, address, word, name, operands in steps
    ]


def summed(profile, key, figure="duration"):
    """Add up a figure of the profile's function times by `key(time)`."""
    sums = collections.Counter()
    for time in profile.functions:
        sums[key(time)] += getattr(time, figure)
    return sums
