import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hwprof
from hwprof_host.events import EVENTS, REASONS
from support.onnx_models import needs_cc

pytestmark = [needs_cc, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]

# The system's headers come first, as they do where the recorder is embedded in generated code.
PROGRAM = """
#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#define HWPROF_IMPLEMENTATION
#include "hwprof.h"
%s
int main(void)
{
    errno = 0;
    HWPROF_BEGIN(network);
    if (errno) return 1;
    %s
    HWPROF_END(network);
    return 0;
}
"""
ONE_REGION = "HWPROF_BEGIN(inner); HWPROF_END(inner);"


@pytest.fixture
def measure(tmp_path):
    def run(body, helpers="", flags=(), compiler=("cc", "-std=c99"), **options):
        hwprof.instrument(None, "host", regions="outer,inner", **options).write(tmp_path)
        (tmp_path / "main.c").write_text(PROGRAM % (helpers, body))
        strict = ["-O2", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        subprocess.run([*compiler, *strict, "main.c", *flags], cwd=tmp_path, check=True)
        (tmp_path / "run.log").write_bytes(subprocess.check_output([tmp_path / "a.out"]))
        return hwprof.load(tmp_path / "run.log", strict=True)

    return run


def layer(profile, name):
    return next(layer for layer in profile.layers if layer.name == name)


@pytest.mark.parametrize(
    "compiler", ["cc -std=c99", "cc -std=gnu17 -D_GNU_SOURCE", "clang -std=c99", "c++ -std=c++11 -x c++"]
)
def test_it_builds_cleanly_in_any_dialect(measure, compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"needs {compiler}")
    profile = measure(ONE_REGION, compiler=compiler.split(), counters="all")
    assert (profile.target, profile.unit) == ("host", "ns")
    assert 0 < layer(profile, "inner").duration < profile.duration
    assert {*profile.counters, *profile.absent} == set(EVENTS)


def test_regions_get_their_exact_lengths_from_a_scripted_clock(measure):
    clock = """
    static long now = 999999000;
    int hwprof_host_gettime(int clock, hwprof_host_time *time)
    {
        time->tv_sec = now / 1000000000, time->tv_nsec = now % 1000000000;
        return clock != 1;
    }
    """
    body = "HWPROF_BEGIN(outer); now += 5000; HWPROF_BEGIN(inner); now += 7000000001; HWPROF_END(inner);"
    profile = measure(body + "now += 30; HWPROF_END(outer); now += 2;", clock)
    durations = (layer(profile, "inner").duration, layer(profile, "outer").duration, profile.duration)
    assert durations == (7_000_000_001, 7_000_005_031, 7_000_005_033)


def test_a_region_of_known_length_gets_it_back_from_the_real_clock(measure, tmp_path):
    """The program's own readings bound the length from both sides, however busy the machine is."""
    clock = """
    static long now(void)
    {
        struct timespec time;
        clock_gettime(CLOCK_MONOTONIC, &time);
        return time.tv_sec * 1000000000 + time.tv_nsec;
    }
    """
    body = """
    long before = now(), start;
    HWPROF_BEGIN(inner);
    for (start = now(); now() - start < 20000000;) {}
    HWPROF_END(inner);
    printf("around %ld\\n", now() - before);
    """
    profile = measure(body, clock, compiler=("cc", "-std=gnu99"))
    around = int(re.search(r"around (\d+)", (tmp_path / "run.log").read_text())[1])
    assert 20_000_000 <= layer(profile, "inner").duration <= around


def test_the_real_kernel_counts_one_fault_for_each_new_page(measure):
    body = """
    HWPROF_BEGIN(outer); HWPROF_END(outer);
    HWPROF_BEGIN(inner);
    for (int i = 1; i <= 16; i++) pages[i << 16] = 1;
    HWPROF_END(inner);
    """
    profile = measure(body, "static volatile char pages[18 << 16];", counters="page_faults")
    if "page_faults" in profile.absent:
        pytest.skip(profile.absent["page_faults"])
    assert 16 <= layer(profile, "inner").counters["page_faults"] <= 17  # the recorder may touch a page too


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("-DOPEN_ERROR=EACCES", "perf_event_paranoid"),
        ("-DOPEN_ERROR=ENOENT", "does not expose"),
        ("-DOPEN_ERROR=EMFILE", "file descriptors"),
        ("-DEVICTED", "not counting all the time"),
        ("-DTOOK_TURNS", "not counting all the time"),
        ("-DNO_FAULT", None),
    ],
)
def test_a_counter_has_its_value_or_a_reason(measure, fault, reason):
    profile = measure(
        ONE_REGION, flags=[fault, Path(__file__).with_name("fake_kernel.c")], counters="instructions"
    )
    assert layer(profile, "inner").counters == ({} if reason else {"instructions": 100})
    assert reason in profile.absent["instructions"] if reason else not profile.absent


def test_without_linux_counters_are_unavailable(measure):
    profile = measure(
        ONE_REGION, flags=["-U__linux__"], compiler=("cc", "-std=gnu99"), counters="page_faults"
    )
    assert profile.absent == {"page_faults": REASONS[1]}


def test_the_event_numbers_are_the_kernels(tmp_path):
    renamed = {"active_cycles": "CPU_CYCLES", "branches": "BRANCH_INSTRUCTIONS", "cpu_time_ns": "TASK_CLOCK"}
    lines = ["#include <linux/perf_event.h>"]
    for name, event in EVENTS.items():
        kind, short = ("SOFTWARE", "SW") if event.type else ("HARDWARE", "HW")
        config = f"PERF_COUNT_{short}_{renamed.get(name, name.upper())}"
        lines.append(f'_Static_assert(PERF_TYPE_{kind} == {event.type} && {config} == {event.config}, "");')
    (tmp_path / "check.c").write_text("\n".join(lines))
    assert subprocess.run(["cc", "-fsyntax-only", tmp_path / "check.c"], check=False).returncode == 0
