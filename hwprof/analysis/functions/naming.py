"""Giving sampled addresses their functions and lines."""

import attrs

from hwprof.analysis.functions.executable import OUTSIDE, Executable
from hwprof.model import Frame, Note, Profile
from hwprof.model.errors import LogError

_ADDRESS_MASK = (1 << 48) - 1


def needs_names(profile: Profile) -> bool:
    """Whether any frame is a bare address."""
    return any(not frame.function for time in profile.functions for frame in time.stack)


def with_names(profile: Profile, executable: Executable) -> Profile:
    """Replace each frame that is a bare address with the frames that `executable` has there."""

    def named(frame: Frame) -> tuple[Frame, ...]:
        if frame.function or frame.address is None:
            return (frame,)
        base = executable.address_of(frame.anchor) if frame.anchor else 0
        if base is None:
            raise LogError(
                f"{executable.name} has no function {frame.anchor}, so it is not the sampled program"
            )
        return executable.frames((base + frame.address) & _ADDRESS_MASK)

    times = tuple(
        attrs.evolve(time, stack=tuple(each for frame in time.stack for each in named(frame)))
        for time in profile.functions
    )
    notes = [*profile.notes, *executable.notes]
    outside = sum(time.duration for time in times if time.stack and time.stack[-1].function == OUTSIDE)
    if 2 * outside > sum(time.duration for time in times):
        cause = "they are in a shared library or a ROM, or the file is of another build"
        notes.append(Note(f"most samples lie outside {executable.name}: {cause}"))
    return attrs.evolve(profile, functions=times, notes=tuple(dict.fromkeys(notes)))
