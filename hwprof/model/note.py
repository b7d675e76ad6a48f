"""What a reader of the figures must know."""

import enum
from typing import Literal

import attrs


class Outcome(str, enum.Enum):
    """What a note says, for programs: they test this, and never its text."""

    WRONG_OUTPUTS = "wrong_outputs"
    SHORT_RUNTIME = "short_runtime"
    LONG_RUNTIME = "long_runtime"
    LOW_COVERAGE = "low_coverage"
    PARTS_EXCEED_WHOLE = "parts_exceed_whole"
    TILES_DIFFER = "tiles_differ"
    STILL_COUNTER = "still_counter"
    OVERACTIVE = "overactive"
    #: Its `subjects` have no value.
    NOT_MEASURED = "not_measured"
    #: The format has no check that would show damage.
    UNVERIFIABLE = "unverifiable"
    #: The reader is not sure that the log is its own.
    UNSURE = "unsure"
    #: The program hung, crashed or was reset. Its `subjects` were running.
    STOPPED = "stopped"
    #: The clock was reprogrammed, or a probe was preempted.
    DISTURBED = "disturbed"
    #: The command that printed the log ended with an error, or was stopped.
    COMMAND_FAILED = "command_failed"
    PLUGIN_FAILED = "plugin_failed"


@attrs.frozen
class Note:
    """Something that a reader of the figures must know. A `loss` makes the profile incomplete."""

    text: str
    level: Literal["info", "warning", "loss"] = "warning"
    kind: Outcome | None = attrs.field(default=None, kw_only=True)
    #: Names of the counters, figures or scopes that it is about.
    subjects: tuple[str, ...] = attrs.field(default=(), kw_only=True)
