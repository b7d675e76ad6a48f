"""Traces as people keep them, and those that cannot be used."""

import gzip
import os
import threading

import pytest

import hwprof
from support.gvsoc import long_lines, short_lines, simulate, summed


def stacks(path, simulated):
    return summed(hwprof.load(trace=path, elf=simulated.elf), lambda time: time.stack)


@pytest.fixture(scope="module")
def steps(simulated):
    return simulated.steps[:1500]


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: ["\ufeff", *lines],
        lambda lines: [line.replace("\n", "\r\n") for line in lines],
        lambda lines: [line.replace("\x1b[34m", "").replace("\x1b[0m", "") for line in lines],
        lambda lines: [f"[12:30:{number % 101}] {line}" for number, line in enumerate(lines)],
        lambda lines: [
            line + "Runtime: 12 cycles\n\n" * (number % 90 == 0) for number, line in enumerate(lines)
        ],
    ],
    ids=["bom", "crlf", "no colours", "prefixes", "other output"],
)
@pytest.mark.parametrize("lines", [long_lines, short_lines])
def test_a_changed_file_reads_the_same(simulated, steps, written, change, lines):
    assert stacks(written(change(lines(steps))), simulated) == stacks(written(short_lines(steps)), simulated)


def test_a_pipe_is_read_before_the_log(simulated, tmp_path):
    os.mkfifo(tmp_path / "pipe")

    def simulator():
        with open(tmp_path / "pipe", "wb") as pipe:
            pipe.write(simulated.trace.read_bytes())
            (tmp_path / "late.log").write_bytes(simulated.log.read_bytes())

    threading.Thread(target=simulator, daemon=True).start()
    profile = hwprof.load(tmp_path / "late.log", trace=tmp_path / "pipe", elf=simulated.elf)
    assert {time.run for time in profile.functions} == {0, 1}


def test_short_files_take_their_cores_from_their_names(simulated, steps, written, tmp_path):
    written(short_lines(steps), "run2_pe0.txt")
    written(short_lines(steps[:100]), "run2_pe3.txt")
    profile = hwprof.load(trace=tmp_path / "run2_pe*.txt", elf=simulated.elf)
    assert summed(profile, lambda time: time.core, "instructions") == {0: 1500, 3: 100}


def test_a_cut_line_is_noted_where_no_log_shows_the_loss(simulated, steps, written):
    profile = hwprof.load(trace=written([*short_lines(steps), "123ps 9"]), elf=simulated.elf)
    assert any("cut short" in note.text for note in profile.notes)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda steps: [], "empty"),
        (lambda steps: ["hello\n"], "not an instruction trace"),
        (lambda steps: short_lines(steps[:900]), "cut short"),
        (lambda steps: short_lines(steps[:900] * 2), "several simulations"),
        (lambda steps: short_lines(sorted(steps[:900] * 3)), "several cores"),
        (lambda steps: long_lines(steps[:900], "/chip/cluster/pe3/insn"), "lacks core 0"),
        (lambda steps: short_lines((2 * cycle, *rest) for cycle, *rest in steps), "same simulation"),
    ],
)
def test_a_wrong_trace_is_refused_with_the_cause(cli, simulated, written, make, cause):
    result = cli("report", simulated.log, "--trace", written(make(simulated.steps)), "--elf", simulated.elf)
    assert (result.status, result.stdout) == (2, "")
    assert cause in " ".join(result.stderr.split())


def test_another_build_is_refused_in_both_formats(simulated, written, tmp_path):
    other = simulate(tmp_path, rounds=5000)
    for lines in (long_lines, short_lines):
        with pytest.raises(hwprof.LogError, match="another build"):
            hwprof.load(trace=written(lines(simulated.steps)), elf=other.elf)


def test_what_is_missing_or_packed_is_named(cli, simulated, tmp_path):
    (tmp_path / "insn.gz").write_bytes(gzip.compress(b"text\n"))
    assert "--elf" in cli("report", "--trace", simulated.trace).stderr
    assert "compressed" in cli("report", "--trace", tmp_path / "insn.gz", "--elf", simulated.elf).stderr
    assert "cannot read" in cli("report", "--trace", tmp_path / "none", "--elf", simulated.elf).stderr
