"""When an engine was busy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hwprof_vcd.reading import Numbers, Signal


class Intervals(NamedTuple):
    """Stretches of the simulator's time, which may overlap."""

    begins: Numbers
    ends: Numbers


def accelerator_jobs(signal: Signal) -> Intervals:
    """Return when a `_busy` register held 1. Its first value is the model's reset value, 8."""
    ends = np.append(signal.times[1:], np.iinfo(np.int64).max // 2)[: len(signal.times)]
    busy = signal.values == 1
    return Intervals(signal.times[busy], ends[busy])


def dma_commands(signal: Signal) -> Intervals:
    """Return when a DMA channel had a command in flight.

    The model writes 1 as each command is queued and 0 as each ends, and several share a channel, so the
    level says little. Of two such writes in one cycle only the last is kept. A lost end would leave a count
    from the front too high ever after, and a lost start one from the back, so both must agree.
    """
    queued = signal.values == 1
    steps = np.where(queued, 1, -1)
    unfinished, unexplained = _count(steps)[:-1], _count(-steps[::-1])[::-1][1:]
    busy = queued[:-1] | ~queued[1:] | ((unfinished > 0) & (unexplained > 0))
    busy &= np.maximum.accumulate(queued)[:-1]  # reset writes 0 too
    return Intervals(signal.times[:-1][busy], signal.times[1:][busy])


def _count(steps: Numbers) -> Numbers:
    """A running total that never goes below 0."""
    total = np.cumsum(steps)
    count: Numbers = total - np.minimum.accumulate(total.clip(max=0))
    return count


def busy_time(parts: Sequence[Intervals], begins: Numbers, ends: Numbers) -> Numbers:
    """Return how much of the time from each of `begins` to its end lies in any of the intervals."""
    starts, stops = (np.concatenate([[0], *column]) for column in zip(*parts, strict=True))
    order = np.argsort(starts, kind="stable")
    starts, stops = starts[order], np.maximum.accumulate(stops[order])
    starts[1:] = np.maximum(starts[1:], stops[:-1])
    totals = np.cumsum(stops - starts)

    def until(times: Numbers) -> Numbers:
        last = np.searchsorted(starts, times, "right") - 1
        total: Numbers = totals[last] - (stops[last] - times).clip(min=0)
        return total

    return until(ends) - until(begins.clip(min=0))
