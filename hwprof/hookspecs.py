"""Every hook, in the order that they fire.

`hwprof_platforms`, `hwprof_parse_log`, `hwprof_log_formats` and `hwprof_add_commands` ask every plugin.
The others ask the selected target's plugin, then the plugin of the platform that it builds on, then the
core's defaults. The first answer that is not None wins. An implementation may leave out arguments that
it does not use.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from hwprof.model import Fragment, Fragments, Log, Plan, Platform, Port, Profile, Scope

if TYPE_CHECKING:
    import click

hookspec = pluggy.HookspecMarker("hwprof")

#: Marks a plugin's function as the implementation of the hook of the same name.
hookimpl = pluggy.HookimplMarker("hwprof")


@hookspec
def hwprof_platforms() -> Iterable[Platform] | None:
    """Describe the targets that this plugin implements. Runs once, when plugins load."""


@hookspec(firstresult=True)
def hwprof_scopes(plan: Plan) -> Iterable[Scope] | None:
    """Choose the scopes when no code generator registers them, as in `write`.

    `plan.scopes` holds the default: the network, a layer for each selected node, and the regions.
    Each returned scope's id must be its position. None keeps the default.
    """


@hookspec(firstresult=True)
def hwprof_counter_setup(plan: Plan) -> Fragment | None:
    """Start the clock and `plan.counters`, without resetting anything that the application reads.

    On a CPU the code runs as each inference begins: on the master, then on every worker if there are
    kernel scopes. It may call `hwprof_counter_unavailable(index, code)`. By default nothing runs.
    """


@hookspec(firstresult=True)
def hwprof_scope_begin(plan: Plan, scope: Scope) -> Fragment | None:
    """Return what runs as `scope` begins. The default calls the portable recorder."""


@hookspec(firstresult=True)
def hwprof_scope_end(plan: Plan, scope: Scope) -> Fragment | None:
    """Return what runs as `scope` ends. The default calls the portable recorder."""


@hookspec(firstresult=True)
def hwprof_master_core_predicate(plan: Plan) -> str | None:
    """Return a C expression that is true on exactly one core: the one that runs the network.

    That core records every scope but kernels, and it alone prints. The default, `1`, fits one core.
    """


@hookspec(firstresult=True)
def hwprof_port(plan: Plan) -> Port | None:
    """Tell the portable recorder how to use this chip. Only a target with its own artifacts needs none."""


@hookspec(firstresult=True)
def hwprof_artifacts(plan: Plan, fragments: Fragments, folder: Path | None) -> Mapping[str, str] | None:
    """Return the files to write, by relative path. The default is the recorder, `hwprof.h`.

    `folder` is where they will go, for merging with a file that is there; None under a code generator.
    """


@hookspec(firstresult=True)
def hwprof_parse_log(log: Log, plan: Plan | None) -> Profile | None:
    """Decode one log, before any analysis runs.

    Return None for a format that you do not own. Every plugin is asked, so be quick about that.
    Raise LogError for your own format when nothing in it can be used.
    """


@hookspec
def hwprof_log_formats() -> Iterable[str] | None:
    """Name the formats that `hwprof_parse_log` reads, for the message about a file that none fits."""


@hookspec
def hwprof_add_commands(cli: "click.Group") -> None:
    """Add subcommands to the command line. Runs before arguments are parsed."""
