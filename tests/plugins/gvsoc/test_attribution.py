"""Each cycle goes to its function, its callers and its layer."""

import pytest

import hwprof
from hwprof_gvsoc import trace
from support.gvsoc import DIVISION_CYCLES, long_lines, short_lines, simulate, summed


@pytest.fixture(scope="module")
def profile(simulated):
    return hwprof.load(simulated.log, trace=simulated.trace, elf=simulated.elf)


def names(time):
    return ";".join(frame.function for frame in time.stack)


def test_each_scope_of_each_run_adds_up_without_the_pauses(profile):
    assert all(run.pauses for run in profile.runs)
    for run in (0, 1):
        own = profile.select_run(run)
        sums = summed(own, lambda time: profile.scopes[time.scope].name)
        assert sums.total() == own.duration
        assert {layer.name: sums[layer.name] for layer in own.layers} == {
            layer.name: layer.duration for layer in own.layers
        }
    assert not any("hwprof_print_all" in names(time) for time in profile.functions)


def test_callers_tail_calls_recursion_and_inlining(profile):
    sums = summed(
        profile, lambda time: (profile.scopes[time.scope].name, time.run, names(time)), "instructions"
    )
    stacks = {(scope, run, stack.partition("main;")[2]): count for (scope, run, stack), count in sums.items()}
    # A load, an addition and a store in each round.
    assert (stacks["first", 0, "tail;leaf;touch"], stacks["first", 1, "tail;leaf;touch"]) == (150, 300)
    assert stacks["second", 0, "leaf;touch"] == 60
    assert max(stack.count("descend") for _, _, stack in stacks) == 4


def test_lines_and_divisions(profile):
    assert {time.stack[-1].line for time in profile.functions if time.stack[-1].function == "touch"} == {5}
    dividing = summed(profile, lambda time: time.stack[-1].function, "dividing")
    assert dividing["descend"] == 2 * 20 * 4 * DIVISION_CYCLES


def test_small_pieces_and_the_long_format_change_nothing(profile, simulated, written, monkeypatch):
    monkeypatch.setattr(trace, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr("hwprof_gvsoc.reading.BLOCK_BYTES", 20_000)
    monkeypatch.setattr(trace, "PIECE", 100)
    again = hwprof.load(simulated.log, trace=written(long_lines(simulated.steps)), elf=simulated.elf)
    key = lambda time: (time.run, time.scope, time.stack)  # noqa: E731
    assert summed(again, key) == summed(profile, key)


@pytest.mark.parametrize("wait", [("p.elw", ""), ("lw", "x15, 540(x15) PA:0020421c")])
def test_a_sleep_across_layers_is_shared_between_them(profile, simulated, written, wait):
    _, address, word, _, _ = next(step for step in simulated.steps if step[3] == "other")
    load = next(step[1] for step in simulated.steps if step[3] == "lw")
    worker = [(0, address, word, "other", ""), (simulated.steps[-1][0], load, 0, *wait)]
    lines = [*long_lines(simulated.steps), *long_lines(worker, "/chip/cluster/pe12/insn")]
    lines += long_lines(simulated.steps[:9], "/chip/soc/fc/insn")
    both = hwprof.load(simulated.log, trace=written(lines), elf=simulated.elf)
    sleep = summed(both, lambda time: (time.core, time.run, time.scope), "sleep")
    assert +sleep == summed(profile, lambda time: (12, time.run, time.scope))


def test_a_trace_alone_gives_functions(cli, simulated):
    whole = hwprof.load(trace=simulated.trace, elf=simulated.elf)
    assert sum(time.instructions for time in whole.functions) == len(simulated.steps)
    assert sum(time.duration for time in whole.functions) == simulated.steps[-1][0] + 1
    result = cli("report", "--trace", simulated.trace, "--elf", simulated.elf, "--top", "0")
    assert (result.status, "descend" in result.stdout) == (0, True)


def test_a_summary_has_functions_but_no_layers(tmp_path, written):
    summary = simulate(tmp_path, summary=1)
    profile = hwprof.load(summary.log, trace=written(short_lines(summary.steps)), elf=summary.elf)
    assert {time.scope for time in profile.functions} == {None}
    assert any("not placed in layers" in note.text for note in profile.notes)
