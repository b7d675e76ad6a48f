"""Giving a fixed place to each stamp that runs once in an inference."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import attrs

from hwprof.model import Fragments, Plan, Port, Scope
from hwprof.planning import marks

#: The tables hold marks in 16 bits.
_MARK_LIMIT = 0xFFFF
#: A smaller window would cost more in copies than its stamps save.
LEAST_WINDOW = 16


@attrs.frozen
class Fixed:
    """The stamps by place, which is the order that they run in."""

    marks: tuple[int, ...] = ()
    #: For each, the highest mark that the loops before it record.
    loops_before: tuple[int, ...] = ()
    #: How many places fast memory holds at once.
    window: int = 0

    @property
    def tape(self) -> int:
        """How many places move on to bulk memory."""
        return (len(self.marks) - 1) // self.window * self.window

    def in_windows(self, window: int) -> "Fixed":
        """Start each later window with the stamp that times the copy of the one before."""
        places: list[tuple[int, int]] = []
        for stamp in zip(self.marks, self.loops_before, strict=True):
            if places and len(places) % window == 0:
                places.append((marks.COPIED, places[-1][1]))
            places.append(stamp)
        return Fixed(tuple(mark for mark, _ in places), tuple(before for _, before in places), window)


def fixed_stamps(plan: Plan, fragments: Fragments, port: Port) -> Fixed:
    """Return them, or none if the plan, the port or a plugin's own probes rule them out."""
    if not plan.scopes[0].inline or port.clock not in port.stamp:
        return Fixed()
    expected = ((marks.begin_code(plan, scope), marks.end_code(plan, scope)) for scope in plan.scopes)
    if marks.idle_mark(plan.scopes) > _MARK_LIMIT or not all(
        begin in fragments.begin[at].code and end in fragments.end[at].code
        for at, (begin, end) in enumerate(expected)
    ):
        return Fixed()
    children = defaultdict(list)
    for scope in plan.scopes:
        children[scope.parent].append(scope)

    def edges(scope: Scope) -> Iterator[tuple[int, bool]]:
        once = marks.runs_once(plan.scopes, scope)
        if not scope.shared_begin:
            yield marks.mark(scope, end=False), once
        yield from itertools.chain.from_iterable(map(edges, children[scope.id]))
        if not scope.shared_end:
            yield marks.mark(scope, end=True), once

    found, before, highest = [], [], marks.PRINTED
    for mark, once in edges(plan.scopes[0]):
        if once:
            found.append(mark)
            before.append(highest)
        else:
            highest = max(highest, mark)
    return Fixed(tuple(found), tuple(before))
