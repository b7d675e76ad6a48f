"""The Cortex-M port on Unicorn, with a model of the DWT after the Armv7-M manual. QEMU has none."""

import subprocess

import pytest
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn.arm_const import UC_ARM_REG_LR, UC_ARM_REG_SP

import hwprof
from support.cortexm import tool

CONTROL, CYCLES, LOAD_STORE, LOCK, DEMCR = 0x1000, 0x1004, 0x1014, 0x1FB0, 0xEDFC
#: Not registers of any chip: the program writes a character to one, and cycles to spend to the other.
OUTPUT, SPEND = 0x8000, 0x8004
NO_EVENTS, LOAD_STORE_ON, TRACE_ON = 1 << 24, 1 << 20, 1 << 24

PROGRAM = f"""
#define REGISTER(offset) (*(volatile unsigned *)(0xe0000000u + offset))
static void say(const char *line) {{ while (*line) REGISTER({OUTPUT}) = *line++; REGISTER({OUTPUT}) = 10; }}
#define HWPROF_PRINT_LINE say
#define HWPROF_IMPLEMENTATION
#include "hwprof.h"
#define WORK(name, cycles) HWPROF_BEGIN(name); REGISTER({SPEND}) = cycles; HWPROF_END(name);
void entry(void) {{ HWPROF_BEGIN(network); %s HWPROF_END(network); }}
"""


class Dwt:
    """Locked and off at first, as on a Cortex-M7. A read of CYCCNT takes a cycle; half of any work stalls."""

    def __init__(self, features):
        self.features, self.output = features, bytearray()
        self.registers = {CONTROL: 0, CYCLES: 2**32 - 500, LOAD_STORE: 250, LOCK: 0, DEMCR: 0}

    def spend(self, cycles):
        control = self.registers[CONTROL] if self.registers[DEMCR] & TRACE_ON else 0
        self.registers[CYCLES] += cycles * (control & 1)
        self.registers[LOAD_STORE] += cycles // 2 * bool(control & LOAD_STORE_ON)

    def read(self, _machine, offset, _size, _data):
        self.spend(offset == CYCLES)
        value = self.registers[offset] | (self.features if offset == CONTROL else 0)
        return value % (256 if offset == LOAD_STORE else 2**32)

    def write(self, _machine, offset, _size, value, _data):
        if offset == OUTPUT:
            self.output.append(value)
        elif offset == SPEND:
            self.spend(value)
        elif offset in (LOCK, DEMCR) or self.registers[LOCK] == 0xC5ACCE55:
            assert offset in (CONTROL, LOCK, DEMCR), "the application may be reading the counters"
            self.registers[offset] = value


@pytest.fixture
def run(tmp_path):
    def execute(body, features=0, **options):
        hwprof.instrument(None, "cortexm", regions="short,long", **options).write(tmp_path)
        (tmp_path / "main.c").write_text(PROGRAM % body)
        flags = ["-mcpu=cortex-m7", "-O2", "-Wall", "-Wextra", "-Werror", "-nostartfiles", "-Wl,-e,entry"]
        subprocess.run([tool("arm-none-eabi-gcc"), *flags, "main.c", "-o", "main"], cwd=tmp_path, check=True)
        machine, dwt = (
            unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS),
            Dwt(features),
        )
        machine.mem_map(0, 1 << 20)
        machine.mmio_map(0xE000_0000, 0x10000, dwt.read, None, dwt.write, None)
        with (tmp_path / "main").open("rb") as file:
            elf = ELFFile(file)
            for segment in elf.iter_segments("PT_LOAD"):
                machine.mem_write(segment["p_vaddr"], segment.data())
        machine.reg_write(UC_ARM_REG_SP, 1 << 20)
        machine.reg_write(UC_ARM_REG_LR, 0x101)
        machine.emu_start(elf["e_entry"], 0x100, count=10_000_000)
        (tmp_path / "run.log").write_bytes(dwt.output)
        return hwprof.load(tmp_path / "run.log")

    return execute


@pytest.mark.parametrize("summary", [None, 1])
def test_cycles_have_32_bits_and_events_are_given_only_where_8_suffice(run, summary):
    profile = run("WORK(long, 3000000000u) WORK(short, 200)", counters="load_store_stalls", summary=summary)
    short, long = profile.layers
    assert profile.complete
    assert [short.duration, long.duration] == pytest.approx([200, 3_000_000_000], abs=3)
    assert (short.counters, long.counters) == ({"load_store_stalls": 100}, {})
    assert "8 bits" in profile.absent["load_store_stalls"]


def test_a_dwt_without_event_counters_still_gives_cycles(run):
    profile = run("WORK(short, 200)", NO_EVENTS, counters="all")
    assert (profile.layers[0].duration, profile.counters) == (pytest.approx(200, abs=3), ())
    assert set(profile.absent.values()) == {"this core's DWT has no event counters"}


def test_a_counter_stopped_during_the_run_gives_no_time(run):
    profile = run(f"WORK(short, 200) REGISTER({DEMCR}) = 0; WORK(long, 5000)")
    assert (profile.complete, profile.duration) == (False, None)
