"""What each level holds during each layer, and at its peak."""

import typing

import attrs

from hwprof.model import Allocation, MemoryLevel, Profile
from hwprof.model.memory import Role, live_bytes, steps

ROLES: tuple[Role, ...] = typing.get_args(Role)


@attrs.frozen
class Holding:
    """The bytes that are live in one level while one layer runs, whichever layer they are for."""

    layer: str
    weights: int
    activations: int
    scratch: int
    recorder: int

    @property
    def network(self) -> int:
        """All but the recorder's."""
        return self.weights + self.activations + self.scratch


@attrs.frozen
class Occupancy:
    """One level of one build. Without the build's plan, only `level` has figures."""

    level: MemoryLevel
    #: One for each layer of the schedule, measured or not. Lifetimes are positions in it.
    holdings: tuple[Holding, ...] = ()
    allocations: tuple[Allocation, ...] = ()

    @property
    def peak_step(self) -> int | None:
        """The position of the first layer that holds the most."""
        return max(range(len(self.holdings)), key=lambda step: self.holdings[step].network, default=None)

    @property
    def at_peak(self) -> list[Allocation]:
        """What is live then, largest first."""
        step = self.peak_step or 0
        live = (each for each in self.allocations if each.live_at(step) and each.role != "recorder")
        return sorted(live, key=lambda each: -each.size_bytes)


def occupancies(profile: Profile) -> list[Occupancy]:
    """Return every level of a profile, nearest first."""
    layers = steps(profile.schedule, profile.scopes)
    found = []
    for level in profile.memory:
        own = tuple(each for each in profile.allocations if each.level == level.name)
        by_role = (live_bytes([each for each in own if each.role == role], len(layers)) for role in ROLES)
        holdings = (
            Holding(name, weights, activations, scratch, recorder + (level.recorder_bytes or 0))
            for name, weights, activations, scratch, recorder in zip(layers, *by_role, strict=True)
        )
        found.append(Occupancy(level, tuple(holdings) if own else (), own))
    return found
