"""The JSON forms of a profile and a plan. docs/formats.md describes them."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

import attrs
import cattrs
import numpy as np

from hwprof.errors import LogError
from hwprof.files import StrPath, write_atomically
from hwprof.model.builder import VALUE_LIMIT
from hwprof.model.plan import Plan
from hwprof.model.profile import Profile
from hwprof.model.scope import Kind, Scope
from hwprof.model.spans import ABSENT, STRUCTURE, Column, Spans

PROFILE_FORMAT, PROFILE_VERSION = "hwprof-profile", 1
PLAN_FORMAT, PLAN_VERSION = "hwprof-plan", 1

Record = TypeVar("Record")


def _exactly(value: object, wanted: type) -> object:
    """Refuse what cattrs would coerce: 1.5 is no count, and null is no name."""
    if type(value) is not wanted or (type(value) is int and not 0 <= value < VALUE_LIMIT):
        raise ValueError(f"expected {wanted.__name__}")
    return value


def _column_to_json(column: Column) -> list[int | None]:
    return [None if cell < 0 else cell for cell in column.tolist()]


def _column_from_json(cells: list[int | None]) -> Column:
    column = np.array([ABSENT if cell is None else cell for cell in cells] or np.zeros(0, np.int64))
    if column.dtype.kind != "i" or column.ndim != 1 or ((column < ABSENT) | (column >= VALUE_LIMIT)).any():
        raise ValueError("expected whole numbers")
    return column.astype(np.int64)


def _spans_to_json(spans: Spans) -> dict[str, Any]:
    values = {name: _column_to_json(column) for name, column in spans.values.items()}
    return {**{name: _column_to_json(spans.column(name)) for name in STRUCTURE}, "values": values}


def _spans_from_json(data: dict[str, Any], _type: object) -> Spans:
    values = {name: _column_from_json(cells) for name, cells in data["values"].items()}
    return Spans(**{name: _column_from_json(data[name]) for name in STRUCTURE}, values=values)


_converter = cattrs.Converter(omit_if_default=True)
for _kind in (int, str, bool):  # by class, since cattrs's own hooks outrank any predicate
    _converter.register_structure_hook(_kind, _exactly)
_converter.register_structure_hook(Kind, lambda value, _: Kind(value))  # a str too
_converter.register_unstructure_hook(Spans, _spans_to_json)
_converter.register_structure_hook(Spans, _spans_from_json)


def to_json(record: object) -> Any:
    """Return a record as JSON values, without the fields that hold their defaults."""
    return _converter.unstructure(record)


def from_json(data: Any, kind: type[Record], name: str) -> Record:
    """Rebuild a record, or raise a LogError that names the file and the first bad field."""
    try:
        return _converter.structure(data, kind)
    except (cattrs.BaseValidationError, TypeError, ValueError) as error:
        raise LogError(f"{name}: damaged file: {cattrs.transform_error(error)[0]}") from error


def profile_to_json(profile: Profile) -> dict[str, Any]:
    """Return the saved form of a profile."""
    head = {"format": PROFILE_FORMAT, "version": PROFILE_VERSION, "tool_version": profile.tool_version}
    return {**head, "target": profile.target, "unit": profile.unit, **to_json(profile)}


def save_profile(profile: Profile, path: StrPath) -> None:
    """Write a profile atomically."""
    write_atomically(path, json.dumps(profile_to_json(profile), separators=(",", ":")) + "\n")


def profile_from_json(data: dict[str, Any], name: str) -> Profile:
    """Rebuild a saved profile, checking that its rows refer to things that exist."""
    _check_version(data, PROFILE_VERSION, name)
    profile = from_json(data, Profile, name)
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
