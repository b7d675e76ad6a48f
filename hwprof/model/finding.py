"""What a plugin reports when it sees something to fix."""

import attrs


@attrs.frozen
class Problem:
    """A kind of finding, and what to try next. The advice can differ from layer to layer."""

    rule: str
    title: str
    advice: str = attrs.field(eq=False)
    #: It says where time goes, but not why, so it is listed after those that do.
    last: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen
class Symptom:
    """A problem in one layer. `stake` is the most time that solving it could save."""

    problem: Problem
    stake: int
    evidence: str
    #: For a problem of memory, the bytes that are at stake. It is reported however little time is.
    size_bytes: int | None = attrs.field(default=None, kw_only=True)
