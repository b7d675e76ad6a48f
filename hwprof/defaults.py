"""The core's own answers to the hooks, and the registry of installed plugins that falls back on them."""

import functools
import sys
from collections.abc import Mapping

from hwprof.capture import native
from hwprof.hookspecs import hookimpl
from hwprof.model import Fragment, Fragments, Log, Plan, Profile, Scope
from hwprof.probes import marks
from hwprof.registry import Registry


@hookimpl
def hwprof_counter_setup() -> Fragment:
    return Fragment()


@hookimpl
def hwprof_scope_begin(scope: Scope) -> Fragment:
    return Fragment(marks.begin_code(scope))


@hookimpl
def hwprof_scope_end(plan: Plan, scope: Scope) -> Fragment:
    return Fragment(marks.end_code(plan, scope))


@hookimpl
def hwprof_master_core_predicate() -> str:
    return "1"


@hookimpl
def hwprof_artifacts(plan: Plan, fragments: Fragments) -> Mapping[str, str] | None:
    from hwprof.probes.recorder import assemble  # reading a log should not wait for jinja2

    return assemble(plan, fragments, fragments.port) if fragments.port else None


@hookimpl
def hwprof_parse_log(log: Log, plan: Plan | None) -> Profile | None:
    return native.decode(log, plan)


@hookimpl
def hwprof_log_formats() -> list[str]:
    return ["hwprof's own log (lines with @hwp1:)"]


def make_registry(**plugins: object) -> Registry:
    """Return a fresh registry of the installed plugins, and of `plugins` under their keywords."""
    registry = Registry(sys.modules[__name__])
    registry.discover()
    for name, plugin in plugins.items():
        registry.add(name, plugin)
    return registry


@functools.cache
def installed() -> Registry:
    """Return the registry of the installed plugins, loading them on first use."""
    return make_registry()
