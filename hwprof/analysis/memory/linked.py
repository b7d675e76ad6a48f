"""A program's code and static data in each level, from its ELF file."""

import collections
import os
from collections.abc import Iterator, Sequence

import attrs

from hwprof.model import MemoryLevel, Profile
from hwprof.model.errors import LogError
from hwprof.model.files import StrPath

#: For what lies in none of the known levels.
READ_ONLY, WRITABLE = "read-only", "writable"
_WRITE, _ALLOC, _EXECUTE, _TLS = 0x1, 0x2, 0x4, 0x400  # the SHF_ flags


@attrs.frozen
class Piece:
    """A section where it runs, or the copy of it that start-up code loads from."""

    address: int
    size_bytes: int
    code: bool
    writable: bool


def read_pieces(path: StrPath) -> list[Piece]:
    """Return all that a linked program takes up in memory. It needs no symbols."""
    name = os.fspath(path)
    try:
        return list(_pieces(name))
    except OSError as error:
        raise LogError(f"cannot read {name}: {error.strerror}") from error
    except LogError:
        raise
    except Exception as error:  # pyelftools raises every kind on a damaged file
        raise LogError(f"{name} is damaged or cut short ({error}); link it again") from error


def _pieces(name: str) -> Iterator[Piece]:
    from elftools.elf.elffile import ELFFile

    with open(name, "rb") as file:
        if file.read(4) != b"\x7fELF":
            raise LogError(f"{name} is not an ELF file; --elf takes the linked program")
        elf = ELFFile(file)
        if elf["e_type"] == "ET_REL":
            raise LogError(f"{name} is an object file; --elf takes the linked program")
        if not elf.num_sections():
            raise LogError(f"{name} has no table of sections, so code cannot be told from data")
        segments = list(elf.iter_segments("PT_LOAD"))
        for section in elf.iter_sections():
            flags, address, size = section["sh_flags"], section["sh_addr"], section["sh_size"]
            stored = section["sh_type"] != "SHT_NOBITS"
            if not flags & _ALLOC or not size or (flags & _TLS and not stored):
                continue
            yield Piece(address, size, bool(flags & _EXECUTE), bool(flags & _WRITE))
            segment = next((each for each in segments if each.section_in_segment(section)), None)
            if stored and segment is not None and segment["p_paddr"] != segment["p_vaddr"]:
                copy = address - segment["p_vaddr"] + segment["p_paddr"]
                yield Piece(copy, size, bool(flags & _EXECUTE), False)


def with_pieces(profile: Profile, pieces: Sequence[Piece]) -> Profile:
    """Count each piece in the level that has its address or, if the chip gives none, that holds its kind."""
    levels = [attrs.evolve(level, code_bytes=None, data_bytes=None) for level in profile.memory]
    mapped = any(level.addresses for level in levels)
    holders = {} if mapped else {level.holds: level.name for level in levels}
    if len([level for level in levels if level.holds in ("fast", "bulk")]) > 1:
        holders = {}  # only addresses could divide the variables between them
    sizes: collections.Counter[tuple[str, bool]] = collections.Counter()
    for piece in pieces:
        by_kind = holders.get("bulk", WRITABLE) if piece.writable else holders.get("code", READ_ONLY)
        places = (each.name for each in levels for low, high in each.addresses if low <= piece.address < high)
        sizes[next(places, by_kind), piece.code] += piece.size_bytes
    used = {name for name, _ in sizes}
    levels += map(MemoryLevel, sorted(used - {level.name for level in levels}))
    counted = (
        attrs.evolve(level, code_bytes=sizes[level.name, True], data_bytes=sizes[level.name, False])
        if level.name in used or level.addresses
        else level
        for level in levels
    )
    return attrs.evolve(profile, memory=tuple(counted))
