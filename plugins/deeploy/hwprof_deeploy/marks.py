"""Placeholders for probes.

Deeploy turns a closure into text as soon as its pass runs, but a probe's code depends on the whole plan.
So the passes leave comments, which are replaced once every layer has been transformed.
"""

import re
from collections.abc import Iterable
from typing import Any

from hwprof import Build, Kind, Scope
from hwprof_deeploy.checks import unsupported

_MARK = re.compile(r"/\* hwprof (begin|end) (\d+) \*/")
#: A closure's unpacking of its arguments, and the mark that follows it.
_FIRST_IN_CLOSURE = re.compile(
    r"(// CLOSURE ARG CAST\n[^{}/]*// CLOSURE FUNCTION CALL\s*)(/\* hwprof begin (\d+) \*/)"
)
_AFTER_FORK = "/* hwprof after fork */"
_FIELD = "hwprof_probe"


class Site:
    """The two ends of a scope, as Deeploy's code snippets. `scope` is set once it is registered."""

    #: None if the plan does without it.
    scope: Scope | None

    def __init__(self, begin: Any, end: Any) -> None:
        self.begin = begin
        self.end = end

    def surround(self, block: Any) -> None:
        """Put the ends around all that an execution block holds so far."""
        block.addLeft(self.begin.template, self.begin.operatorRepresentation)
        block.addRight(self.end.template, self.end.operatorRepresentation)


class Marks:
    """The sites of one generated program."""

    def __init__(self) -> None:
        from Deeploy.DeeployTypes import NodeTemplate

        self._template = NodeTemplate(f"\n${{{_FIELD}}}\n")
        self._sites: list[Site] = []

    def site(self) -> Site:
        """Return a new site. Both its ends must be placed."""
        from Deeploy.DeeployTypes import CodeSnippet

        marks = (f"/* hwprof {side} {len(self._sites)} */" for side in ("begin", "end"))
        self._sites.append(Site(*(CodeSnippet(self._template, {_FIELD: mark}) for mark in marks)))
        return self._sites[-1]

    def after_fork(self) -> Any:
        """Return a snippet for a tile loop that is not measured, to go after its kernel."""
        from Deeploy.DeeployTypes import CodeSnippet

        return CodeSnippet(self._template, {_FIELD: _AFTER_FORK})

    def _hoist(self, found: re.Match[str]) -> str:
        """Begin a kernel before its arguments are unpacked, or each would be saved around the probe."""
        unpacking, mark, site = found.groups()
        scope = self._sites[int(site)].scope
        return f"{mark}\n{unpacking}" if scope and scope.kind is Kind.KERNEL else found[0]

    def fill(self, build: Build, context: Any, blocks: Iterable[Any]) -> None:
        """Replace the marks in the closures and in the layers' blocks, and put the recorder ahead of them."""
        from Deeploy.DeeployTypes import GlobalDefinition

        filled, after_fork = set(), build.after_fork()

        def probe(mark: re.Match[str]) -> str:
            filled.add(mark[0])
            scope = self._sites[int(mark[2])].scope
            if scope is None:
                return ""
            return build.begin(scope) if mark[1] == "begin" else build.end(scope)

        def with_probes(code: str) -> str:
            return _MARK.sub(probe, code).replace(_AFTER_FORK, after_fork)

        for item in context.globalObjects.values():
            if isinstance(item, GlobalDefinition):
                item.definition = with_probes(_FIRST_IN_CLOSURE.sub(self._hoist, item.definition))
        for fields in (snippet.operatorRepresentation for block in blocks for snippet in block.codeSnippets):
            if _FIELD in fields:
                fields[_FIELD] = with_probes(fields[_FIELD])
        if len(filled) != 2 * len(self._sites):
            raise unsupported("a pass dropped some of the probes")

        # Global definitions go into Network.c alone. Deeploy runs clang-format, which reorders includes.
        before = set(context.globalObjects)
        recorder = f"\n// clang-format off{build.embedded()}\n// clang-format on\n"
        context.hoistGlobalDefinition("hwprof_recorder", recorder)
        for name in context.globalObjects.keys() - before:
            context.globalObjects.move_to_end(name, last=False)
