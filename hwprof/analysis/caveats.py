"""Everything that a reader must know before trusting the figures."""

from collections.abc import Sequence

import numpy as np

from hwprof.analysis.breakdown import Breakdown
from hwprof.analysis.consistency import WRONG_OUTPUTS
from hwprof.analysis.sums import ratio
from hwprof.model import Kind, Note, Profile

HEAVY_PROBES = 0.1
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
    said = any(note.text.startswith(WRONG_OUTPUTS) for note in notes)
    if (wrong := wrong_outputs(profile)) and not said:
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
        tree, whole = program.tree, program.root.figures
        if (share := ratio(whole.probe_cost, whole.duration) or 0) >= HEAVY_PROBES:
            text = f"the probes take at least {share:.0%} of the time, which inflates short scopes most"
            notes.append(Note(f"{text}; see --corrected, or measure fewer scopes"))
        computes = tree.of_kind(Kind.COMPUTE)
        innermost = {tree.scopes[node].level for node in np.flatnonzero(computes & ~tree.above(computes))}
        if "L3" in innermost:
            notes.append(Note("kernel time at L3 includes any inner tile loop's waits, not measured", "info"))
        elif profile.options and profile.options.levels and "L3" not in profile.options.levels:
            notes.append(Note("overhead includes any outer tile loop's waits, not measured", "info"))
        elif profile.options and "tile" not in profile.options.scopes and whole.kernel is not None:
            notes.append(Note("overhead includes any tile loop's waits, not measured", "info"))
    return sorted(dict.fromkeys(notes), key=lambda note: _ORDER.index(note.level))
