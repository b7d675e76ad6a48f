"""The built-in metrics."""

from hwprof.model import Metric
from hwprof.model.spans import BYTES_IN, BYTES_OUT, PAUSES
from hwprof.plugin.hookspecs import hookimpl


@hookimpl
def hwprof_metrics() -> list[Metric]:
    units = {BYTES_IN: "bytes", BYTES_OUT: "bytes", PAUSES: "pauses"}
    return [Metric(name, unit, listed=False) for name, unit in units.items()]
