"""Everything that a reader must know before trusting the figures."""

from collections.abc import Sequence

import numpy as np

from hwprof.analysis.breakdown import Breakdown
from hwprof.model import Kind, Note, Profile

_ORDER = ("loss", "warning", "info")


def wrong_outputs(profile: Profile) -> str | None:
    """Say so if the application's own check of its outputs failed in any run."""
    worst = max(profile.runs, key=lambda run: run.errors or 0)
    if not worst.errors:
        return None
    return f"{worst.errors:,}{f' of {worst.checked:,}' if worst.checked else ''} outputs were wrong"


def caveats(profile: Profile, programs: Sequence[Breakdown]) -> list[Note]:
    """Return the profile's notes and those that follow from its contents, the gravest first."""
    notes = list(profile.notes)
    if not profile.complete and all(note.level != "loss" for note in notes):
        notes.append(Note("part of a run is missing from the log", "loss"))
    if wrong := wrong_outputs(profile):
        notes.append(Note(f"{wrong}, so these figures describe a faulty run"))
    if len(programs) > 1:
        notes.append(Note(f"the input holds {len(programs)} different programs, each reported apart", "info"))

    by_reason: dict[str, list[str]] = {}
    for counter, reason in profile.absent.items():
        if not any(counter in note.text and reason in note.text for note in profile.notes):
            by_reason.setdefault(reason, []).append(counter)
    for reason, counters in by_reason.items():
        where = " on some spans" if set(counters) & set(profile.counters) else ""
        notes.append(Note(f"no value{where} for {', '.join(counters)}: {reason}", "info"))

    for program in programs:
        tree = program.tree
        computes = tree.of_kind(Kind.COMPUTE)
        innermost = {tree.scopes[node].level for node in np.flatnonzero(computes & ~tree.above(computes))}
        if "L3" in innermost:
            notes.append(Note("kernel time at L3 includes any inner tile loop's waits, not measured", "info"))
        elif profile.options and profile.options.levels and "L3" not in profile.options.levels:
            notes.append(Note("overhead includes any outer tile loop's waits, not measured", "info"))
    return sorted(dict.fromkeys(notes), key=lambda note: _ORDER.index(note.level))
