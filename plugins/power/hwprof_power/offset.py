"""Alignment by a stated time. The steps in the power then check it, and show the drift if they can."""

from collections.abc import Sequence

import numpy as np

from hwprof import LogError, Note, OptionError
from hwprof_power.placement import DRIFT_LIMIT, Alignment, Placement, drift_text
from hwprof_power.timeline import Timeline
from hwprof_power.trace import Floats, Trace

#: How far two crystals may be apart: what is allowed for where the drift is not measured.
_CRYSTALS = 100e-6
#: A fit counts if its steps are this many times those of a typical trial, and of the stated one.
_STANDS_OUT, _BETTER = 3, 2
_TRIALS, _MOST_EDGES = 2001, 200


def by_offset(
    runs: Sequence[Timeline], trace: Trace, offset: Sequence[float], rate_hz: float | None
) -> Alignment:
    """Place the first run from its start, or from its start and its end."""
    run, start = runs[0], offset[0]
    if run.run.inferences > 1:
        raise OptionError("a summary does not say when each inference ran; align it by --marker")
    if run.pauses is None:
        raise OptionError(
            "the recorder printed inside the run, with its clock stopped, so only --marker can align it"
        )
    begins = run.cuts[:-1] + np.cumsum(np.r_[0, run.pauses])
    span = run.length + run.pauses.sum()

    def placed(rate: float, doubt: float = 0.0) -> Placement:
        return Placement(run, start + begins / rate, start + (begins + np.diff(run.cuts)) / rate, doubt)

    if len(offset) == 2:
        rate = span / (offset[1] - start)
        if rate_hz and abs(rate / rate_hz - 1) > DRIFT_LIMIT:
            raise OptionError(
                f"--power-offset spans {span / rate:.6g} s, "
                f"but the run and its pauses last {span / rate_hz:.6g} s"
            )
        placement, method = placed(rate), f"aligned by the stated start and end, at {rate / 1e6:.6g} MHz"
        _check_covered(placement, trace)
    elif rate_hz is None:
        raise OptionError("--power-offset needs --clock-mhz, or the run's end too: START,END")
    else:
        _check_covered(placed(rate_hz), trace)
        stretch = _checked_stretch(placed(rate_hz), trace)
        rate = rate_hz / (stretch or 1)
        placement = placed(rate, _CRYSTALS)
        _check_covered(placement, trace)
        drift = (
            f"by the steps in the power, {drift_text(rate, rate_hz)}" if stretch else "drift is not measured"
        )
        method = f"aligned by the stated offset; {drift}"
    only = Note(f"energy is that of the first of {len(runs):,} runs; --marker would place them all", "info")
    return Alignment(
        placements=[placement],
        rate_hz=rate,
        method=method,
        idle=(np.array([trace.start]), np.array([start])),
        notes=(only,) if len(runs) > 1 else (),
    )


def _check_covered(placement: Placement, trace: Trace) -> None:
    first, last = placement.begins[0], placement.ends[-1]
    if first < trace.start - trace.period or last > trace.end + 2 * trace.period:
        raise LogError(
            f"{trace.name} lasts from {trace.start:.9g} s to {trace.end:.9g} s, "
            f"so it does not hold a run from {first:.9g} s to {last:.9g} s"
        )


def _checked_stretch(placement: Placement, trace: Trace) -> float | None:
    """Return by what factor the run is longer in the trace, if its steps show it. Refuse a wrong start."""
    run, start = placement.timeline, placement.begins[0]
    length = placement.ends[-1] - start
    longest = np.argsort(run.starts - run.ends)[:_MOST_EDGES]
    edges = placement.locate(np.unique(np.r_[run.starts[longest], run.ends[longest]]))[1] - start
    window = max(4 * trace.period, length / 500)

    def steps(times: Floats, width: float) -> Floats:
        """Add up the changes of power at each row of times. Beyond the trace there are none."""
        change = trace.watts(times, times + width) - trace.watts(times - width, times)
        inside = (times - width >= trace.start) & (times + width <= trace.end)
        total: Floats = np.abs(change * inside).sum(axis=-1)
        return total

    factors = 1 + np.linspace(-DRIFT_LIMIT, DRIFT_LIMIT, _TRIALS)
    scores = steps(start + factors[:, None] * edges[1:], window)
    best = float(factors[np.argmax(scores)])

    # A wider window, so that drift does not hide the right place.
    wide = max(window, length / 100)
    starts = np.unique(np.linspace(trace.start, trace.end - length, _TRIALS).clip(trace.start))
    starts = np.r_[starts, start + np.linspace(-length, length, _TRIALS)]
    elsewhere = steps(starts[:, None] + edges, wide)
    here = max(float(steps(start + factor * edges, wide)) for factor in (1.0, best))
    noise = np.median(elsewhere)
    floor = 1e-6 * abs(float(trace.watts(np.array(start), np.array(start + length))))
    if elsewhere.max() > max(_BETTER * here, _STANDS_OUT * noise, floor):
        raise LogError(
            f"{trace.name}: the power does not change where the layers would from {start:.9g} s, "
            f"and fits them better from about {starts[np.argmax(elsewhere)]:.6g} s; "
            "correct --power-offset, or insist with START,END"
        )
    chance = np.median(steps(starts[-_TRIALS:, None] + edges[1:], window))
    return best if scores.max() > max(_STANDS_OUT * chance, floor) else None
