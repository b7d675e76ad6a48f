"""Adding what the optional abilities printed to a profile."""

import zlib
from collections.abc import Sequence

import attrs
import numpy as np

from hwprof.model import ABSENT, Plan, Profile
from hwprof.model.spans import CHECKSUM
from hwprof.recorder.diagnostics.edges import Execution, executions
from hwprof.recorder.diagnostics.lines import Printed, read_extras
from hwprof.recorder.diagnostics.samples import with_samples
from hwprof.recorder.diagnostics.stack import with_stack
from hwprof.recorder.diagnostics.stops import stop_notes


def add_diagnostics(profile: Profile, plan: Plan, printed: Sequence[Printed]) -> Profile:
    """Return `profile` with the checksums, stack figures and samples of its runs, and where they stopped."""
    options = plan.options
    if not (options.stack or options.sample or any(run.lines for run in printed)):
        return profile
    runs = [read_extras(run, plan) for run in printed]
    measured = list(executions(profile, runs))
    if options.checksums:
        profile = _with_checksums(profile, measured)
    if options.stack:
        profile = with_stack(profile, runs, measured)
    if options.sample:
        profile = with_samples(profile, runs)
    return attrs.evolve(profile, notes=(*stop_notes(profile, runs), *profile.notes))


def _with_checksums(profile: Profile, measured: Sequence[Execution]) -> Profile:
    column = np.full(len(profile.spans), ABSENT, np.int64)
    for execution in measured:
        parts = [edge.checksum for edge in execution.own if edge.checksum is not None]
        if parts:
            column[execution.row] = (
                parts[0] if len(parts) == 1 else zlib.crc32(np.array(parts, "<u4").tobytes())
            )
    absent = {} if (column >= 0).any() or not measured else {CHECKSUM: "no region calls HWPROF_OUTPUT"}
    spans = attrs.evolve(profile.spans, values={**profile.spans.values, CHECKSUM: column})
    return attrs.evolve(profile, spans=spans, absent={**profile.absent, **absent})
