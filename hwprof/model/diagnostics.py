"""Messages for people, on standard error, without touching the application's structlog set-up."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import structlog


def printable(text: str) -> str:
    """Escape control and formatting characters, so that `text` stays one inert terminal line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode("ascii") for c in text)


def _render(_logger: object, level: str, event: Mapping[str, Any]) -> str:
    label = "" if level == "info" else f"{level}: "
    details = "".join(f" {key}={value}" for key, value in event.items() if key != "event")
    return printable(f"hwprof: {label}{event['event']}{details}")


def logger() -> "structlog.typing.FilteringBoundLogger":
    """Return a logger that writes `hwprof: ...` lines to the current standard error."""
    import structlog  # most reports say nothing, and should not wait for it

    bound: structlog.typing.FilteringBoundLogger = structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr),
        processors=[_render],
        wrapper_class=structlog.make_filtering_bound_logger(20),
    )
    return bound
