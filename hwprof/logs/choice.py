"""Choosing among the readers that claim one log."""

from collections.abc import Sequence

import attrs

from hwprof.model import Kind, Log, Note, Outcome, Profile
from hwprof.model.errors import LogError


def choose(log: Log, profiles: Sequence[Profile], refusals: Sequence[LogError]) -> Profile:
    """Return the reading that `log.reader` names, or else the fullest, with a note on each of the others.

    There must be a profile or a refusal.
    """
    if log.reader:
        named = [profile for profile in profiles if _answers_to(profile, log.reader)]
        if not named:
            found = " or ".join(sorted({profile.source for profile in profiles}))
            reasons = [f"it can be read as {found}"] * bool(found) + [str(refusal) for refusal in refusals]
            raise LogError("; ".join([f"{log.name} holds no log in the format {log.reader!r}", *reasons]))
        profiles, refusals = named, ()
    # A harness's bare total is in most logs, and must not pass for the profile that a reader refused.
    if refusals and all(_is_bare(profile) for profile in profiles):
        raise refusals[0]

    chosen = max(
        profiles, key=lambda p: (p.source == "hwprof", not _is_bare(p), not _unsure(p), len(p.spans))
    )
    notes = [note for note in chosen.notes if note.kind is not Outcome.UNSURE]
    for other in profiles:
        if other is chosen or _restates(other, chosen):
            continue
        if _unsure(other) or _unsure(chosen):
            text = f"{log.name} is read as {chosen.source}, but could be {other.source}; choose with --reader"
        else:
            text = f"{log.name} also holds a log in the format {other.source}, which is left out"
            text += f"; read it with --reader {other.source}"
        notes.append(Note(text, subjects=(chosen.source, other.source)))
    notes += (Note(f"another part of the file is left out: {refusal}") for refusal in refusals)
    return attrs.evolve(chosen, notes=tuple(notes))


def _answers_to(profile: Profile, reader: str) -> bool:
    """A tool's name stands for each of its formats, as `tool` does for `tool-csv`."""
    sources = (profile.source, *profile.source.split("+"))
    return any(f"{source}-".lower().startswith(f"{reader}-".lower()) for source in sources)


def _unsure(profile: Profile) -> bool:
    return any(note.kind is Outcome.UNSURE for note in profile.notes)


def _is_bare(profile: Profile) -> bool:
    """Whether it holds no more than the application's own totals."""
    only_networks = all(scope.kind is Kind.NETWORK for scope in profile.scopes)
    timed = all(run.runtime is not None for run in profile.runs)
    return only_networks and profile.source != "hwprof" and timed


def _restates(other: Profile, chosen: Profile) -> bool:
    """Whether `other` is only the harness's lines of the runs that `chosen` describes."""
    runtimes = {run.runtime for run in chosen.runs}
    return _is_bare(other) and all(run.runtime in runtimes for run in other.runs)
