"""Adding what the optional abilities printed to a profile."""

from collections.abc import Sequence

from hwprof.model import Plan, Profile


def add_diagnostics(profile: Profile, plan: Plan, extras: Sequence[Sequence[Sequence[int]]]) -> Profile:
    """`extras` holds, for each run, the numbers on each of its `X` lines."""
    return profile
