"""Where one program's time went: by tree node, by layer and by operator."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

import attrs
import numpy as np

from hwprof.analysis.figures import Figures
from hwprof.analysis.sums import ratio
from hwprof.analysis.totals import add_totals
from hwprof.analysis.tree import ROOT, fold
from hwprof.model import Kind, Profile, Scope

LAYERS = (Kind.LAYER, Kind.REGION)


@attrs.frozen
class Entry:
    """A scope's figures, summed over these nodes of the tree."""

    scope: Scope
    figures: Figures
    nodes: tuple[int, ...]


@attrs.frozen
class Group:
    """The figures of the layers of one operator type, which is None where it is not known."""

    op: str | None
    layers: int
    figures: Figures


class Breakdown:
    """The figures of a profile that holds one program."""

    def __init__(self, program: Profile) -> None:
        self.profile = program
        self.tree = fold(program)
        self.totals = add_totals(program, self.tree)
        self.root = self.entry(ROOT)
        self.counters = program.counters
        #: The outer memories of the measured tile loops.
        self.levels = [name for family, name in self.totals.sums if family == "wait"]
        self.inferences = sum(run.inferences for run in program.runs)

    def entry(self, node: int) -> Entry:
        """Return one node of the tree."""
        return Entry(self.tree.scopes[node], self.totals.figures(node), (node,))

    def children(self, entry: Entry) -> list[Entry]:
        """Return what lies directly inside `entry`, in order."""
        return [self.entry(child) for node in entry.nodes for child in self.tree.children[node]]

    def descendants(self, entry: Entry) -> Iterator[Entry]:
        """Yield the tile loops and kernels of `entry`, outermost first, without the layers nested in it."""
        for child in self.children(entry):
            if child.scope.kind not in LAYERS:
                yield child
                yield from self.descendants(child)

    def share(self, time: int | None) -> float | None:
        """Return `time` as a fraction of the whole, if there is a whole."""
        return ratio(time, self.root.figures.duration)

    @cached_property
    def layers(self) -> list[Entry]:
        """Every layer and region that ran, in the order of the scopes, wherever it was called from."""
        by_scope: dict[int, list[int]] = {}
        for node in np.flatnonzero(self.tree.of_kind(*LAYERS)).tolist():
            by_scope.setdefault(self.tree.scopes[node].id, []).append(node)
        groups = [by_scope[scope] for scope in sorted(by_scope)]
        return [
            Entry(self.tree.scopes[nodes[0]], figures, tuple(nodes))
            for nodes, figures in zip(groups, self.add(groups), strict=True)
        ]

    def by_op(self, layers: Sequence[Entry]) -> list[Group]:
        """Group `layers` by operator, longest first.

        Regions are left out where there are layers, and a layer inside another adds nothing to it.
        """
        layers = [layer for layer in layers if layer.scope.kind is Kind.LAYER] or layers
        chosen = np.zeros(len(self.tree), bool)
        chosen[[node for layer in layers for node in layer.nodes]] = True
        nested = self.tree.below(chosen)
        by_op: dict[str | None, list[list[int]]] = {}
        for layer in layers:
            if nodes := [node for node in layer.nodes if not nested[node]]:
                by_op.setdefault(layer.scope.op, []).append(nodes)
        sums = self.add([[node for nodes in members for node in nodes] for members in by_op.values()])
        groups = [Group(op, len(by_op[op]), figures) for op, figures in zip(by_op, sums, strict=True)]
        return sorted(groups, key=lambda group: -(group.figures.duration or 0))

    def add(self, groups: Sequence[Sequence[int]]) -> list[Figures]:
        """Return the figures of each group of nodes, added run by run."""
        nodes = np.array([node for group in groups for node in group], np.int64)
        group = np.repeat(np.arange(len(groups)), np.array([len(group) for group in groups], np.int64))
        totals = self.totals.grouped(nodes, group, len(groups))
        return [totals.figures(entry) for entry in range(len(groups))]


def matches(scope: Scope, patterns: Sequence[str]) -> bool:
    """Whether a shell-style pattern matches the scope's name, its operator or one of its source nodes."""
    names = (scope.name, *scope.sources, *filter(None, [scope.op]))
    return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)
