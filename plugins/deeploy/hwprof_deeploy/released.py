"""What `hwprof.model.released` forwards to, where the signature has since grown."""

from hwprof import Log, Profile
from hwprof_deeploy import logs


def hwprof_parse_log(log: Log) -> Profile | None:
    """Read a log of Deeploy's profilers, with no plan."""
    return logs.hwprof_parse_log(log, None)
