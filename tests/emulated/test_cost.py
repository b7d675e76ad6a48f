"""Guards on the instructions that probes execute, which the emulator counts exactly.

A limit is what GCC 12 and clang 14 need, and a little room for other versions. docs/overhead.md has cycles.
"""

import pytest

import hwprof
from support.rv32 import Board

PROGRAM = """
#define HWPROF_IMPLEMENTATION
#include "hwprof.h"

volatile int repeats = {repeats};

int main(void) {{
  uint32_t before, count = repeats;
  {start}
  before = TIMER_HIGH;
  for (uint32_t i = 0; i < count; i++) {{ {body} }}
  printf("took %u\\n", (unsigned)(TIMER_HIGH - before));
  return 0;
}}
"""
LOOP_INSTRUCTIONS = 2
NINE = (
    "instructions,loads,stores,jumps,branches,taken_branches,load_stalls,icache_stalls"  # and active_cycles
)


def per_round(build, folder, board, start, body):
    """Return the instructions that one more round of `body` takes."""
    took = []
    (folder / "hwprof.h").write_text(build.artifacts["hwprof.h"])
    for repeats in (4, 8):
        (folder / "main.c").write_text(PROGRAM.format(repeats=repeats, start=start, body=body))
        took.append(int(board.run([folder / "main.c"], []).split("took ")[1]))
    return (took[1] - took[0]) / 4 - LOOP_INSTRUCTIONS


def probes(build, scope):
    inside = "".join(probes(build, child) for child in build.plan.scopes if child.parent == scope.id)
    return f"{build.begin(scope)} {inside} {build.end(scope)}"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("kind", "options", "limit"),
    [
        ("tile", {}, 15),
        ("region", {"regions": ["region"]}, 72),
        ("kernel", {"scopes": "all"}, 64),
        ("kernel", {"scopes": "all", "counters": NINE}, 95),
    ],
)
def test_instructions_for_one_scope(tmp_path, compiler, kind, options, limit):
    planner = hwprof.instrument(None, "siracusa", l1_bytes=16384, **options).planner()
    layer = planner.add_layer("layer")
    if kind == "region":
        planner.add_manual_scopes()
    elif kind == "tile":
        planner.add_tile_loop(
            layer, level="L2", double_buffered=False, transfers=[(1, 1)] * 8, innermost=True
        )
    elif kind == "kernel":
        planner.add_kernel(layer, "kernel", repeats=8)
    build = planner.build()
    (scope,) = (scope for scope in build.plan.scopes if kind in (scope.kind.value, scope.name))
    start = build.begin(build.plan.scopes[0])
    assert 0 < per_round(build, tmp_path, Board(compiler=compiler), start, probes(build, scope)) <= limit
