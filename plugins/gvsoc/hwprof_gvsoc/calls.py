"""Following a core's calls and returns, to know the callers of each instruction."""

import numpy as np

from hwprof import Column
from hwprof_gvsoc.code import Code

#: Deeper calls keep their outermost callers only.
DEEPEST = 100


class Calls:
    """A tree of call sites. A node stands for the callers of a running function, and 0 for none.

    A jump into another function counts as a call, whether it is a tail call or an interrupt.
    """

    def __init__(self, code: Code) -> None:
        self._code = code
        #: For each node, its parent, its call site as a row of `code`, and its depth.
        self._nodes = [(0, -1, 0)]
        self._children: dict[tuple[int, int], int] = {}
        self._moves: dict[tuple[int, int, int], int] = {}
        self._jumps = code.calls | code.returns
        self._node, self._last = 0, -1

    def follow(self, rows: Column) -> Column:
        """Return the node of each of the next instructions."""
        function = self._code.function
        before = np.r_[rows[0] if self._last < 0 else self._last, rows[:-1]]
        moved = self._jumps[before] | (function[before] != function[rows])
        moved[0] &= self._last >= 0
        places = np.flatnonzero(moved)
        node, moves = self._node, self._moves
        nodes = [node]
        for source, target in zip(before[places].tolist(), rows[places].tolist(), strict=True):
            key = node, source, target
            if key not in moves:
                moves[key] = self._move(*key)
            nodes.append(node := moves[key])
        self._node, self._last = node, int(rows[-1])
        return np.repeat(nodes, np.diff(places, prepend=0, append=len(rows)))

    def sites(self, node: int) -> list[int]:
        """Return the rows of a node's call sites, outermost first."""
        return [self._nodes[each][1] for each in reversed(self._ancestry(node))]

    def _ancestry(self, node: int) -> list[int]:
        nodes = []
        while node:
            nodes.append(node)
            node = self._nodes[node][0]
        return nodes

    def _move(self, node: int, source: int, target: int) -> int:
        code = self._code
        if not code.calls[source]:
            callers = [self._nodes[each] for each in self._ancestry(node)]
            for parent, site, _ in callers:
                if code.calls[site] and code.following[site] == code.address[target]:
                    return parent
            enters = code.address[target] == code.function[target] and not code.returns[source]
            for parent, site, _ in callers:
                if enters and code.calls[site]:  # beyond a real call, this is recursion and not a loop
                    break
                if code.function[site] == code.function[target]:
                    return parent
            if code.returns[source]:  # to a caller from before the trace began, or beyond DEEPEST
                return node if len(callers) == DEEPEST else 0
        depth = self._nodes[node][2]
        if depth == DEEPEST:
            return node
        if (node, source) not in self._children:
            self._children[node, source] = len(self._nodes)
            self._nodes.append((node, source, depth + 1))
        return self._children[node, source]
