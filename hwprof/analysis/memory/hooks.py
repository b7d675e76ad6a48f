"""Each level's peak, what an ELF file adds, and the findings on memory."""

import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from hwprof.analysis.aggregate.program import Entry
from hwprof.analysis.findings.context import Context
from hwprof.analysis.memory.rules import Advisor
from hwprof.model import Profile, Symptom
from hwprof.model.memory import steps, with_peak
from hwprof.plugin.hookspecs import hookimpl

#: The hook is asked layer by layer, and each program is looked at once.
_advisors: "weakref.WeakKeyDictionary[Context, Advisor]" = weakref.WeakKeyDictionary()


@hookimpl
def hwprof_enrich_profile(profile: Profile, inputs: Mapping[str, Any]) -> Profile:
    layers = steps(profile.schedule, profile.scopes)
    levels = (with_peak(level, profile.allocations, layers) for level in profile.memory)
    profile = attrs.evolve(profile, memory=tuple(levels))
    if "elf" not in inputs:
        return profile
    from hwprof.analysis.memory.linked import read_pieces, with_pieces  # pyelftools is slow to load

    return with_pieces(profile, read_pieces(inputs["elf"]))


@hookimpl
def hwprof_findings(entry: Entry, context: Context) -> Iterator[Symptom]:
    if context not in _advisors:
        _advisors[context] = Advisor(context.program)
    yield from _advisors[context].symptoms(context, entry)
