"""A made-up board on a made-up power analyser."""

import attrs
import numpy as np

import hwprof
from hwprof import Options
from support.profiles import plain

CLOCK_HZ, IDLE_MW, VOLTS = 100e6, 2.0, 1.8
#: Cycles, and mW. The last is too short to resolve.
LAYERS = {
    "a": (120_000, 30.0),
    "b": (900_000, 12.0),
    "c": (100_000, 55.0),
    "d": (400_000, 8.0),
    "e": (2000, 40.0),
}


@attrs.define
class Bench:
    folder: object
    random: np.random.Generator
    rate_hz: float = 100e3
    #: How much faster the board's clock is than it says, and when the run starts in the trace.
    drift: float = 0.004
    start: float = 0.01237
    length: float = 0.05
    marker: bool = True

    @property
    def edges(self):
        cycles = np.cumsum([0, *(cycles for cycles, _ in LAYERS.values())])
        return self.start + cycles / (CLOCK_HZ * (1 + self.drift))

    @property
    def truth(self):
        """Each layer's uJ."""
        return {
            name: mw * 1e3 * s for (name, (_, mw)), s in zip(LAYERS.items(), np.diff(self.edges), strict=True)
        }

    def samples(self):
        """Return the times, the watts with 3% of noise, and the marker."""
        times = np.arange(round(self.length * self.rate_hz)) / self.rate_hz
        place = np.searchsorted(self.edges, times, "right")
        watts = np.array([IDLE_MW, *(mw for _, mw in LAYERS.values()), IDLE_MW])[place] / 1e3
        return times, watts * self.random.normal(1, 0.03, len(times)), (place > 0) & (place <= len(LAYERS))

    def write(self, header="time_s,power_w,marker", row="{t:.6f},{w:.7f},{m:d}", name="trace.csv"):
        rows = (
            row.format(t=t, ms=t * 1e3, w=w, a=w / VOLTS, ua=w / VOLTS * 1e6, m=m)
            for t, w, m in zip(*(column.tolist() for column in self.samples()), strict=True)
        )
        (self.folder / name).write_text("\n".join([header, *rows, ""]))
        return self.folder / name

    def profile(self):
        profile = plain(**{name: cycles for name, (cycles, _) in LAYERS.items()})
        attrs.evolve(profile, options=Options(marker=self.marker)).save(self.folder / "run.json")
        return self.folder / "run.json"

    def load(self, trace, **inputs):
        return hwprof.load(self.profile(), power_trace=trace, **{"clock_hz": CLOCK_HZ, **inputs})


def energies(profile):
    spans = map(profile.span, profile.rows(hwprof.Kind.LAYER))
    return {span.scope.name: span.values["energy_uj"] / 1e6 for span in spans if "energy_uj" in span.values}
