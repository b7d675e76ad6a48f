"""Finding the same layer in two builds of a model."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence

from hwprof.model import Scope

#: Positions of old layers and of the new layers that do the same work. One side may be empty.
Match = tuple[list[int], list[int]]


def match_layers(old: Sequence[Scope], new: Sequence[Scope]) -> list[Match]:
    """Match every layer, in the new order with the removed ones last.

    Source nodes come before names, since compilers number their layers and one change shifts the rest.
    Equal names are matched in order. Layers that were fused or split are matched as groups.
    """
    left, right = dict(enumerate(old)), dict(enumerate(new))
    matches = _pairs(left, right, lambda scope: (scope.name, scope.op, scope.sources, scope.output_shapes))
    matches += _pairs(left, right, lambda scope: frozenset(_sources(scope)) or None)
    matches += _groups(left, right)
    matches += _pairs(left, right, lambda scope: (scope.name, scope.op))
    matches += _pairs(left, right, lambda scope: scope.name or None)
    matches += [([], [position]) for position in right]
    return sorted(matches, key=lambda match: match[1]) + [([position], []) for position in left]


def _sources(scope: Scope) -> list[str]:
    return [] if scope.inserted else [source for source in scope.sources if source]


def _pairs(left: dict[int, Scope], right: dict[int, Scope], key: Callable[[Scope], Hashable]) -> list[Match]:
    """Take out the pairs with equal keys, in order. A key of None matches nothing."""
    waiting: dict[Hashable, deque[int]] = {}
    for position, scope in left.items():
        waiting.setdefault(key(scope), deque()).append(position)
    waiting.pop(None, None)
    matches = []
    for position, scope in list(right.items()):
        if partners := waiting.get(key(scope)):
            matches.append(([partners[0]], [position]))
            del left[partners.popleft()], right[position]
    return matches


def _groups(left: dict[int, Scope], right: dict[int, Scope]) -> list[Match]:
    """Take out the groups that shared source nodes tie together, if they have layers on both sides."""
    sides = (left, right)
    users: dict[str, list[tuple[int, int]]] = {}
    for side, scopes in enumerate(sides):
        for position, scope in scopes.items():
            for source in _sources(scope):
                users.setdefault(source, []).append((side, position))
    matches = []
    while users:
        members = set(frontier := users.popitem()[1])
        for side, position in frontier:
            for source in _sources(sides[side][position]):
                frontier += users.pop(source, [])
            members.add((side, position))
        old, new = (sorted(position for side, position in members if side == wanted) for wanted in (0, 1))
        if old and new:
            matches.append((old, new))
            for side, position in members:
                del sides[side][position]
    return matches
