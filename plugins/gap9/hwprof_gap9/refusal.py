"""What probes with `direct` print in place of their log when their check fails."""

import re

from hwprof import Log, LogError, hookimpl

_REFUSAL = re.compile(r"hwprof: GAP9's (timer|DMA) failed the check of direct access")


@hookimpl(specname="hwprof_parse_log", tryfirst=True)
def hwprof_parse_refusal(log: Log) -> None:
    """Name the cause, where the log would otherwise pass for one without probes."""
    if found := _REFUSAL.search(log.text):
        raise LogError(
            f"{log.name}: the {found[1]} is not where the option direct expects it on this chip and SDK, "
            "so nothing was measured; instrument again without that option"
        )
