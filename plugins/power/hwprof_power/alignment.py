"""Choosing how to align a profile with a trace. Without evidence there is no alignment."""

from collections.abc import Sequence

from hwprof import LogError, OptionError, Profile, unknown
from hwprof_power.marker import Mismatch, by_marker
from hwprof_power.offset import by_offset
from hwprof_power.placement import Alignment
from hwprof_power.timeline import Timeline, stated_rate
from hwprof_power.trace import Trace


def align(
    profile: Profile, runs: Sequence[Timeline], trace: Trace, pin: str | None, offset: Sequence[float]
) -> Alignment:
    """Use the one pin whose pulses fit the runs or, if there is no marker, the `offset`."""
    rate, driven = stated_rate(profile), bool(profile.options and profile.options.marker)
    pins = [name for name, pulses in trace.pins.items() if len(pulses.rises)]
    if pin is not None:
        pins = [name for name in trace.pins if name.lower() == pin.lower()]
        if not pins:
            raise unknown(f"pin of {trace.name}", pin, trace.pins)
    elif offset and (len(offset) == 2 or not pins):
        return by_offset(runs, trace, offset, rate)
    if not pins:
        raise LogError(
            f"{trace.name} has no marker pin with a whole pulse, so nothing says where the network ran; "
            "record with --marker and export that pin, or state --power-offset"
        )
    if not driven and rate is None:
        raise OptionError(
            "the probes did not drive the marker, so give --clock-mhz to check its pulses against"
        )

    fits, reasons = {}, []
    for name in pins:
        try:
            near = offset[0] if offset else None
            fits[name] = by_marker(runs, trace, name, rate_hz=rate, driven=driven, near=near)
        except Mismatch as error:
            reasons.append(str(error))
    if len(fits) > 1:
        raise OptionError(f"{trace.name}: {' and '.join(fits)} fit the profile; choose with --power-marker")
    if fits:
        return next(iter(fits.values()))
    if offset and not driven and pin is None:  # the pins show something else
        return by_offset(runs, trace, offset, rate)
    raise LogError(f"{trace.name} cannot be aligned with the profile: {'; '.join(reasons)}")
