"""The JSON forms of a profile and a plan. docs/formats.md describes them."""

import json
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from hwprof.model.conversion import from_json, to_json
from hwprof.model.errors import LogError
from hwprof.model.migration import upgrade_profile
from hwprof.model.plan import Plan
from hwprof.model.profile import PROFILE_VERSION, Profile
from hwprof.model.scope import Scope
from hwprof.model.spans import STRUCTURE

PLAN_FORMAT, PLAN_VERSION = "hwprof-plan", 1


def profile_from_json(data: dict[str, Any], name: str) -> Profile:
    """Rebuild a saved profile, checking that its rows refer to things that exist."""
    _check_version(data, PROFILE_VERSION, name)
    profile = upgrade_profile(from_json(data, Profile, name), data["version"])
    check_scopes(profile.scopes, name)
    spans = profile.spans
    if any(len(spans.column(column)) != len(spans) for column in (*STRUCTURE, *spans.values)):
        raise LogError(f"{name}: damaged file: the columns of spans differ in length")
    if (
        ((spans.scope < 0) | (spans.scope >= len(profile.scopes))).any()
        or ((spans.run < 0) | (spans.run >= len(profile.runs))).any()
        or (spans.parent >= np.arange(len(spans))).any()
    ):
        raise LogError(f"{name}: damaged file: a span refers to a scope, run or parent that does not exist")
    if not profile.runs or any(run.inferences < 1 for run in profile.runs):
        raise LogError(f"{name}: damaged file: it has no run, or a run of no inferences")
    if any(
        (time.scope is not None and time.scope >= len(profile.scopes)) or time.run >= len(profile.runs)
        for time in profile.functions
    ):
        raise LogError(f"{name}: damaged file: a function refers to a scope or run that does not exist")
    if profile.clock_hz is not None and not 0 < profile.clock_hz < float("inf"):
        raise LogError(f"{name}: damaged file: clock_hz is {profile.clock_hz}")
    return profile


def plan_to_text(plan: Plan) -> str:
    """Return the saved form of a plan."""
    platform = attrs.evolve(plan.platform, reasons={})
    data = to_json(attrs.evolve(plan, platform=platform))
    reasons = sorted(plan.platform.reasons.items())  # pairs, since JSON has no numeric keys
    return json.dumps({"format": PLAN_FORMAT, "version": PLAN_VERSION, **data, "reasons": reasons}) + "\n"


def plan_from_json(data: dict[str, Any], name: str) -> Plan:
    """Rebuild a saved plan."""
    _check_version(data, PLAN_VERSION, name)
    plan = from_json(data, Plan, name)
    reasons = dict(from_json(data.get("reasons", []), list[tuple[int, str]], name))
    check_scopes(plan.scopes, name)
    if not {counter.name for counter in plan.platform.counters}.issuperset(plan.options.counters):
        raise LogError(f"{name}: damaged file: it selects a counter that its platform lacks")
    return attrs.evolve(plan, platform=attrs.evolve(plan.platform, reasons=reasons))


def check_scopes(scopes: Sequence[Scope], name: str) -> None:
    """Raise a LogError unless each scope's id is its position, after its parent's."""
    for position, scope in enumerate(scopes):
        if scope.id != position or (scope.parent is not None and scope.parent >= position):
            raise LogError(f"{name}: damaged file: scope {position} is out of order")


def _check_version(data: dict[str, Any], newest: int, name: str) -> None:
    version = data.get("version")
    if type(version) is not int or version < 1:
        raise LogError(f"{name}: damaged file: it has no format version")
    if version > newest:
        raise LogError(
            f"{name}: format version {version} is newer than this hwprof reads ({newest}); upgrade hwprof"
        )
