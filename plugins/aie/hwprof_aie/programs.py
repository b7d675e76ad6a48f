"""One core's functions, from its ELF file or from the Chess linker's map."""

import io
import re
from pathlib import Path

import attrs

from hwprof import ModelError
from hwprof_aie.functions import Function
from hwprof_aie.reading import read_bytes, to_text

#: Vitis 2022.2 leaves both the machine and the flags at 0.
_MACHINES = (264, 0)
_ISA_BY_FLAGS = {0: None, 1: "AIE1", 2: "AIE-ML", 3: "AIE2P"}
_ISA_BY_MACRO = {"10": "AIE1", "20": "AIE-ML", "21": "AIE2P"}

_MAP_HEADING = "Memory map for memory 'PM':"
_MAP_FUNCTION = re.compile(
    r"0x([0-9a-f]{1,8})\.\.0x([0-9a-f]{1,8}) +\( *(\d{1,9}) items\) : .*::([^\s:]+) \(Function,",
    re.ASCII | re.IGNORECASE,
)


@attrs.frozen
class Program:
    """The functions in order of address. `isa` is None if the file does not say."""

    path: Path
    isa: str | None
    functions: tuple[Function, ...]


def read_program(path: Path) -> Program:
    """Read a core's ELF file or map, whichever `path` holds."""
    data = read_bytes(path)
    isa, functions = _elf(data, path) if data.startswith(b"\x7fELF") else _map(to_text(data, path), path)
    if not functions:
        raise ModelError(f"{path} names no function; if it was stripped, build it again with its symbols")
    for function in functions:
        if function.start % 2 or function.size % 2:
            raise ModelError(f"{path}: damaged file: {function.symbol} has an odd address or size")
    return Program(path, isa, tuple(sorted(functions, key=lambda function: function.start)))


def _elf(data: bytes, path: Path) -> tuple[str | None, list[Function]]:
    from elftools.elf.elffile import ELFFile

    machine = int.from_bytes(data[18:20], "little")
    if data[4:6] != b"\1\1" or machine not in _MACHINES:
        raise ModelError(f"{path} is an ELF file for another machine ({machine}), not for an AI Engine core")
    try:
        elf = ELFFile(io.BytesIO(data))
        linked, flags = elf["e_type"] == "ET_EXEC", elf["e_flags"]
        sections = [section.header for section in elf.iter_sections()]
        symbols = [
            (symbol.name, symbol["st_value"], symbol["st_size"], sections[symbol["st_shndx"]])
            for table in elf.iter_sections("SHT_SYMTAB")
            for symbol in table.iter_symbols()  # type: ignore[attr-defined]
            if symbol["st_info"]["type"] == "STT_FUNC" and isinstance(symbol["st_shndx"], int)
        ]
    except Exception as error:  # on damaged input, pyelftools raises much besides its own errors
        raise ModelError(f"{path}: damaged or truncated ELF file: {error}") from error
    if not linked:
        raise ModelError(f"{path} is not linked, so its addresses are not PCs; give the core's ELF file")
    if flags not in _ISA_BY_FLAGS:
        raise ModelError(f"{path} is for an AI Engine that hwprof does not know (e_flags {flags})")

    functions: dict[int, Function] = {}
    for name, start, size, section in sorted(symbols, key=lambda symbol: -symbol[2]):
        if start in functions:
            functions[start] = attrs.evolve(functions[start], aliases=(*functions[start].aliases, name))
        elif size:
            offset = start - section["sh_addr"]
            code = data[section["sh_offset"] + offset :][:size]
            if not 0 <= offset <= section["sh_size"] - size or len(code) != size:
                raise ModelError(f"{path}: damaged or truncated ELF file: {name} lies outside its section")
            functions[start] = Function(name, start, size, code)
    return _ISA_BY_FLAGS[flags], list(functions.values())


def _map(text: str, path: Path) -> tuple[str | None, list[Function]]:
    before, heading, block = text.partition(_MAP_HEADING)
    if not heading:
        raise ModelError(f"{path} is neither a core's ELF file nor a Chess map with a block for memory 'PM'")
    end = re.search(r"Memory map for|External symbols:|Section summary", block)
    if not end:
        raise ModelError(f"{path}: the map is truncated inside its block for memory 'PM'")
    functions = []
    for number, line in enumerate(block[: end.start()].split("\n"), before.count("\n") + 1):
        if "(Function," not in line:
            continue
        match = _MAP_FUNCTION.search(line)
        if not match or not 0 < int(match[3]) == int(match[2], 16) + 1 - int(match[1], 16):
            raise ModelError(f"{path}:{number}: damaged map: this function has no consistent range and size")
        functions.append(Function(match[4], int(match[1], 16), int(match[3])))
    macro = re.search(r"-D__AIE_?ARCH__=(\w+)", before)
    if macro and macro[1] not in _ISA_BY_MACRO:
        raise ModelError(f"{path} is for an AI Engine that hwprof does not know (architecture {macro[1]})")
    return _ISA_BY_MACRO[macro[1]] if macro else None, functions
