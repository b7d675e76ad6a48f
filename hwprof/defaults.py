"""The core's own answers to the hooks, and the registry of installed plugins that falls back on them."""

import functools
import sys

from hwprof.hookspecs import hookimpl
from hwprof.model import Fragment, Plan
from hwprof.registry import Registry


@hookimpl
def hwprof_counter_setup() -> Fragment:
    return Fragment()


@hookimpl
def hwprof_scope_begin(plan: Plan) -> Fragment:
    return Fragment()


@hookimpl
def hwprof_scope_end(plan: Plan) -> Fragment:
    return Fragment()


@hookimpl
def hwprof_master_core_predicate() -> str:
    return "1"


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
