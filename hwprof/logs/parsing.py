"""Finding out what a file holds, and turning it into a profile or a plan."""

import contextlib

import attrs

from hwprof.logs.reading import has_utf16, read_log, saved_json, why_unreadable
from hwprof.model import Harness, Kind, Log, Note, Outcome, Plan, Profile, storage
from hwprof.model.errors import LogError, PluginError
from hwprof.model.files import StrPath
from hwprof.model.profile import PROFILE_FORMAT
from hwprof.plugin.registry import Registry, blame


def load_plan(path: StrPath) -> Plan:
    """Read the plan that `write` saved."""
    log = read_log(path)
    data = saved_json(log)
    if data is None or data.get("format") != storage.PLAN_FORMAT:
        cause = why_unreadable(log) or "it is not a plan; `hwprof instrument` writes hwprof-plan.json"
        raise LogError(f"{log.name}: {cause}")
    return storage.plan_from_json(data, log.name)


def parse(registry: Registry, log: Log, plan: Plan | None = None) -> Profile:
    """Return the profile in `log`, which is a saved profile or any format that a plugin knows."""
    data = saved_json(log)
    if data is not None:
        if data.get("format") != PROFILE_FORMAT:
            raise LogError(f"{log.name} holds a {data.get('format')}, not a log or a saved profile")
        return _from(log, storage.profile_from_json(data, log.name))

    log, losses = _with_harnesses(registry, log)
    profiles, refusals, failures = _ask_parsers(registry, log, plan)
    # A harness's bare total is in most logs, and must not pass for the profile that a parser refused.
    if refusals and all(_is_bare(profile) for profile in profiles):
        raise refusals[0]
    if not profiles:
        cause = why_unreadable(log) or f"no profile found in it; the known formats are: {_formats(registry)}"
        details = [*(note.text for note in losses), *failures, *registry.problems]
        raise LogError("; ".join([f"{log.name}: {cause}", *details]))

    chosen = max(profiles, key=lambda p: (p.source == "hwprof", not _is_bare(p), len(p.spans)))
    left_out = [other.source for other in profiles if other is not chosen and not _restates(other, chosen)]
    warnings = [
        *(f"{log.name} also holds a log in the format {source}, which is left out" for source in left_out),
        *(f"another part of the file is left out: {refusal}" for refusal in refusals),
    ]
    notes = [*losses, *(Note(f"{text}; give each format a file of its own") for text in warnings)]
    notes += (Note(text, kind=Outcome.PLUGIN_FAILED) for text in failures)
    if has_utf16(log):
        notes.append(
            Note(f"{log.name}: a part of it is UTF-16 text, which is left out; save it as UTF-8", "loss")
        )
    return _from(log, attrs.evolve(chosen, notes=(*chosen.notes, *notes)))


def _from(log: Log, profile: Profile) -> Profile:
    return attrs.evolve(profile, provenance=attrs.evolve(profile.provenance, files=(log.name,)))


def _with_harnesses(registry: Registry, log: Log) -> tuple[Log, list[Note]]:
    """Give the log the harnesses that have lines in it, and return the notes on their damaged ones."""
    found: list[Harness] = []
    losses: list[Note] = []
    for harness in registry.collect("hwprof_harnesses", Harness):
        try:
            with blame(repr(harness.results.__module__), "reading a harness's lines"):
                losses += harness.losses(log)
                found += [harness] if harness.results(log, 0, None) else []
        except PluginError as error:
            losses.append(Note(str(error), kind=Outcome.PLUGIN_FAILED))
    return attrs.evolve(log, harnesses=tuple(found)), losses


def _ask_parsers(
    registry: Registry, log: Log, plan: Plan | None
) -> tuple[list[Profile], list[LogError], list[str]]:
    """Ask every parser, since a file can hold several formats. Return their answers, refusals and crashes."""
    profiles, refusals, failures = [], [], []
    for plugin, parse_log in registry.each("hwprof_parse_log").items():
        try:
            with blame(repr(plugin), "hwprof_parse_log"):
                profile = parse_log(log=log, plan=plan)
                if not isinstance(profile, Profile | None):
                    raise TypeError(f"it returned {type(profile).__name__}, not Profile")
        except LogError as error:
            refusals.append(error)
        except PluginError as error:
            failures.append(str(error))
        else:
            if profile is not None:
                profiles.append(profile)
    return profiles, refusals, failures


def _is_bare(profile: Profile) -> bool:
    """Whether it holds no more than the application's own totals."""
    only_networks = all(scope.kind is Kind.NETWORK for scope in profile.scopes)
    return (
        only_networks and profile.source != "hwprof" and all(run.runtime is not None for run in profile.runs)
    )


def _restates(other: Profile, chosen: Profile) -> bool:
    """Whether `other` is only the harness's lines of the runs that `chosen` describes."""
    runtimes = {run.runtime for run in chosen.runs}
    return _is_bare(other) and all(run.runtime in runtimes for run in other.runs)


def _formats(registry: Registry) -> str:
    names = ["hwprof's saved profiles"]
    for plugin, list_formats in registry.each("hwprof_log_formats").items():
        with contextlib.suppress(PluginError), blame(repr(plugin), "hwprof_log_formats"):
            names += [str(name) for answer in list_formats() for name in answer]
    return ", ".join(names)
