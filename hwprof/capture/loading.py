"""Finding out what a file holds, and turning it into a profile or a plan."""

import contextlib

from hwprof.capture.reading import read_log, saved_json, why_unreadable
from hwprof.errors import LogError, PluginError
from hwprof.files import StrPath
from hwprof.model import Log, Plan, Profile, storage
from hwprof.registry import Registry, blame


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
        if data.get("format") != storage.PROFILE_FORMAT:
            raise LogError(f"{log.name} holds a {data.get('format')}, not a log or a saved profile")
        return storage.profile_from_json(data, log.name)

    failures = []
    for plugin, parse_log in registry.each("hwprof_parse_log").items():
        try:
            with blame(repr(plugin), "hwprof_parse_log"):
                profile = parse_log(log=log, plan=plan)
                if not isinstance(profile, Profile | None):
                    raise TypeError(f"it returned {type(profile).__name__}, not Profile")
        except PluginError as error:
            failures.append(str(error))
        else:
            if profile is not None:
                return profile
    cause = why_unreadable(log) or f"no profile found in it; the known formats are: {_formats(registry)}"
    raise LogError("; ".join([f"{log.name}: {cause}", *failures, *registry.problems]))


def _formats(registry: Registry) -> str:
    names = ["hwprof's saved profiles"]
    for plugin, list_formats in registry.each("hwprof_log_formats").items():
        with contextlib.suppress(PluginError), blame(repr(plugin), "hwprof_log_formats"):
            names += [str(name) for answer in list_formats() for name in answer]
    return ", ".join(names)
