"""The traced instructions in the ELF file: whether it is the program that ran, and what each of them does."""

import re
from collections.abc import Callable

import numpy as np
import numpy.typing as npt

from hwprof import Executable, LogError
from hwprof_gvsoc.lines import Instruction
from hwprof_gvsoc.trace import Stream

_SLEEPS = re.compile(r"(p\.|cv\.)?elw|wfi")
#: Without its builtins, pulp-sdk waits with a plain load from the cluster's event unit (hal/eu/eu_v3.h).
_EVENT_UNIT = re.compile(rb"PA:(00|10|1b)204[0-3]\w\w")
_DIVIDES = re.compile(r"(p\.)?(div|rem)u?w?|v?f(div|sqrt)\..*")
_RETURNS = re.compile(r"[msu]ret|cm\.popretz?")
_LINKS = (1, 5)  # ra, and t0 for the routines that save registers
_JAL, _JALR = 0x6F, 0x67

#: The long format has no encoding, so the names of common instructions are checked against these
#: (mask, value) pairs of the RISC-V specification.
_ENCODINGS = {
    **{name: (0x7F, code) for name, code in {"lui": 0x37, "auipc": 0x17, "jal": _JAL, "jalr": _JALR}.items()},
    **{
        name: (0x707F, function << 12 | code)
        for code, names in {
            0x03: "lb lh lw - lbu lhu",
            0x13: "addi slli slti sltiu xori - ori andi",
            0x23: "sb sh sw",
            0x33: "add sll slt sltu xor srl or and",
            0x63: "beq bne - - blt bge bltu bgeu",
        }.items()
        for function, name in enumerate(names.split())
    },
}


class Code:
    """Columns with a row for each of a stream's `instructions`."""

    def __init__(self, stream: Stream, program: Executable) -> None:
        self.instructions = each = stream.instructions
        words = [_word(program, instruction.address) for instruction in each]
        _check(stream, program, words)
        functions = [program.function(instruction.address) for instruction in each]
        self.names = [function.name if function else "" for function in functions]
        #: Where its function starts, or -1 outside the program.
        self.function = np.array([function.start if function else -1 for function in functions], np.int64)
        self.address = np.array([instruction.address for instruction in each], np.int64)
        self.following = self.address + [2 if word and word & 3 != 3 else 4 for word in words]
        jumps = [_jump(word or 0, instruction.name) for word, instruction in zip(words, each, strict=True)]
        self.calls, self.returns = (np.array(column, np.bool_) for column in zip(*jumps, strict=True))
        self.sleeps = self.where(lambda row: _sleeps(each[row]))
        self.divides = self.where(lambda row: _DIVIDES.fullmatch(each[row].name))

    def where(self, test: Callable[[int], object]) -> npt.NDArray[np.bool_]:
        """Mark the rows that pass `test`."""
        return np.array([bool(test(row)) for row in range(len(self.instructions))], np.bool_)


def _sleeps(instruction: Instruction) -> bool:
    loads = instruction.name in ("lw", "c.lw") and _EVENT_UNIT.fullmatch(instruction.source or b"")
    return bool(loads or _SLEEPS.fullmatch(instruction.name))


def _word(program: Executable, address: int) -> int | None:
    code = program.code(address, 4)
    word = int.from_bytes(code, "little")
    return None if not code else word if word & 3 == 3 else word & 0xFFFF


def _jump(word: int, name: str) -> tuple[bool, bool]:
    """Return whether it calls, and whether it returns."""
    first, second = word >> 7 & 31, word >> 15 & 31
    if word & 0x7F in (_JAL, _JALR):
        return first in _LINKS, word & 0x7F == _JALR and first == 0 and second == 1
    return name in ("c.jal", "c.jalr"), (name == "c.jr" and first == 1) or bool(_RETURNS.fullmatch(name))


def _differs(instruction: Instruction, word: int) -> bool:
    compressed = word & 3 != 3
    if instruction.encoding is not None:
        return instruction.encoding & (0xFFFF if compressed else 0xFFFFFFFF) != word
    mask, value = _ENCODINGS.get(instruction.name, (0, 0))
    return word & mask != value or (instruction.name.startswith("c.") and not compressed)


def _check(stream: Stream, program: Executable, words: list[int | None]) -> None:
    another = f"{stream.name} comes from another build than {program.name}"
    if program.machine != "EM_RISCV":
        raise LogError(f"{another}, which is not a RISC-V program")
    pairs = [(each, word) for each, word in zip(stream.instructions, words, strict=True) if word is not None]
    if 2 * len(pairs) < len(words):  # a few are a boot ROM's
        raise LogError(f"{another}: that has no code at {len(words) - len(pairs):,} of its addresses")
    if wrong := [each for each, word in pairs if _differs(each, word)]:
        raise LogError(
            f"{another}: {len(wrong):,} of {len(pairs):,} instructions differ, such as {wrong[0].name} at "
            f"{wrong[0].address:#x}; give the ELF file that was simulated"
        )
