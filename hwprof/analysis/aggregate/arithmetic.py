"""Sums and medians in which an unknown term never counts as zero."""

import math

import numpy as np
import numpy.typing as npt

from hwprof.model import ABSENT, Column

#: Beside ABSENT, which spoils every sum that it enters: there is no term here at all.
NOTHING = -2

Mask = npt.NDArray[np.bool_]


def add_up(group: Column, values: Column, size: int, combine: np.ufunc = np.add) -> Column:
    """Sum `values` along their first axis into `size` groups, or take the maximum with `combine`.

    A sum is ABSENT if any term is, and NOTHING if it has no terms.
    """
    shape = values.shape[1:]
    width = math.prod(shape)
    cell = group if width == 1 else (group[:, None] * width + np.arange(width)).ravel()
    terms = values.ravel()
    spoiled = cell[terms == ABSENT]
    known = terms >= 0
    if not known.all():
        cell, terms = cell[known], terms[known]
    sums = np.full(size * width, NOTHING, np.int64)
    sums[cell] = 0
    combine.at(sums, cell, terms)
    sums[spoiled] = ABSENT
    return sums.reshape(size, *shape)


def plus(*terms: Column) -> Column:
    """Add arrays of one shape, by the rules of `add_up`."""
    total: Column = add_up(np.zeros(len(terms), np.int64), np.stack(terms), 1)[0]
    return total


def minus(whole: Column, part: Column) -> Column:
    """Return what `part` leaves of `whole`: NOTHING without both, and ABSENT if they contradict."""
    rest = np.where((part < 0) | (whole < part), ABSENT, whole - part)
    return np.where((part == NOTHING) | (whole == NOTHING), NOTHING, rest)


def largest(values: Column, axis: int) -> Column:
    """Return the maximum along an axis, which is ABSENT if any term is."""
    return np.where((values == ABSENT).any(axis), ABSENT, values.max(axis, initial=NOTHING))


def over_runs(sums: Column, inferences: Column) -> Column:
    """Reduce the last axis, the runs, to four figures per inference: median, minimum, maximum and runs.

    As in `Statistic`, the median is the lower one. Where no run has a value, the first three are ABSENT.
    """
    known = sums >= 0
    runs = known.sum(-1, keepdims=True)
    each = np.sort(np.where(known, (sums + inferences // 2) // inferences, np.iinfo(np.int64).max))
    picks = np.concatenate([(runs - 1) // 2, runs * 0, runs - 1], -1)
    return np.concatenate([np.where(runs > 0, np.take_along_axis(each, picks, -1), ABSENT), runs], -1)


def ratio(part: float | None, whole: float | None) -> float | None:
    """Divide, or return None if either is unknown or `whole` is zero."""
    return None if part is None or not whole else part / whole
