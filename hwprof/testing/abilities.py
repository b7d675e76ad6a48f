"""Judging what the programs for a port's optional abilities printed."""

import itertools

from hwprof.testing.programs import Outcome, executions, require

#: The most that a compiler adds to a frame for an array, or that an interrupt stacks.
_FRAME_BYTES = 128
#: The sampled loops are shorter than this.
_LOOP_BYTES = 128
_ADDRESSES = 1 << 48


def check_stack(outcome: Outcome, cores: int, array_bytes: int) -> None:
    """The region `large` had `array_bytes` more on every core's stack than the two of `small`."""
    stacks = list(zip(*map(outcome.said, ("low", "pointer", "high")), strict=True))
    unknown = {core for core, (low, _, high) in enumerate(stacks) if not low and not high}
    for core, (low, pointer, high) in enumerate(stacks):
        require(
            core in unknown or 0 < low < pointer <= high,
            f"core {core}'s stack pointer is {pointer:#x}, outside Port.stack_low and stack_high "
            f"({low:#x} to {high:#x})",
        )
    for below, above in itertools.pairwise(sorted(stacks)):
        require(below[2] <= above[0], f"two cores' stacks overlap from {above[0]:#x}; check Port.stack_low")
    profile = outcome.profile()
    names = [
        f"stack_bytes_core_{core}" for core in range(cores + outcome.port.controller) if core not in unknown
    ]
    for name in names if len(stacks) > 1 else ["stack_bytes"]:
        small, large = (
            [span.values.get(name, 0) for span in executions(profile, region)]
            for region in ("small", "large")
        )
        require(
            min(small) >= array_bytes
            and max(small) - min(small) <= _FRAME_BYTES
            and abs(large[0] - min(small) - array_bytes) <= _FRAME_BYTES,
            f"{name} is {small} with an array of {array_bytes} bytes and {large} with one of twice that "
            f"({profile.absent.get('stack_bytes', 'none is absent')}); check Port.stack_low and stack_high",
        )


def check_samples(outcome: Outcome, wanted: int) -> None:
    """The regions `first` and `second` each ran the function of that name, for `wanted` samples."""
    profile = outcome.profile()
    period = profile.options.sample if profile.options and profile.options.sample else 0
    samples = sum(time.samples or 0 for time in profile.functions)
    require(
        samples >= wanted,
        f"{samples} samples came in {profile.duration} {profile.unit}: Port.sampler must start an interrupt "
        "that calls hwprof_sample, and comes again after the time that this returns",
    )
    require(
        (profile.duration or 0) > samples * period / 2,
        f"{samples} samples came in {profile.duration} {profile.unit}, and one in {period} was asked for; "
        "the timer must count in the clock's unit",
    )
    (anchor,) = outcome.said("anchor")
    for name in ("first", "second"):
        start = outcome.said(name)[0] & ~1  # a function's address may carry its instruction set in bit 0
        times = [t for t in profile.functions if t.scope is not None and profile.scopes[t.scope].name == name]
        inside = sum(
            time.samples or 0
            for time in times
            for frame in time.stack
            if ((frame.address or 0) + anchor * bool(frame.anchor) - start) % _ADDRESSES < _LOOP_BYTES
        )
        # They may share one address: a wide core finishes a short loop's instructions together.
        require(
            inside > wanted / 4,
            f"{inside} of the samples in {name!r} lie in its loop at {start:#x}; "
            "hwprof_sample takes the address at which the program was interrupted",
        )
