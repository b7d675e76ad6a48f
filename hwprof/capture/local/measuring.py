"""From a model to its profile on this machine: generate, compile, warm up, repeat."""

import platform
import tempfile
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from hwprof.capture import loading
from hwprof.capture.local.program import build_program
from hwprof.capture.local.progress import stage
from hwprof.capture.local.toolchain import Toolchain
from hwprof.compilers import emx
from hwprof.compilers.emx.buffers import Array
from hwprof.errors import LogError
from hwprof.model import Note, Profile
from hwprof.probes.planner import Planner
from hwprof.registry import Registry


@attrs.frozen
class Measurement:
    """The measured runs, and the model's outputs after the last."""

    profile: Profile
    outputs: Sequence[Array]


def measure(
    network: emx.Network,
    planner: Planner,
    inputs: Sequence[Array],
    *,
    registry: Registry,
    toolchain: Toolchain,
    warmup: int,
    runs: int,
) -> Measurement:
    """Profile `runs` runs that follow `warmup` others in one process, and show progress on standard error."""
    with stage("generating C"):
        build = emx.generate(network, planner)
    with tempfile.TemporaryDirectory(prefix="hwprof-") as folder:
        with stage("compiling"):
            program = build_program(build.artifacts, toolchain, Path(folder))
        inferences = (warmup + runs) * (planner.options.summary or 1)
        with stage("running", inferences) as advance:
            log = program.run(inputs, inferences, advance)
        outputs = program.outputs(network.outputs)
    profile = loading.parse(registry, log, build.plan)
    if len(profile.runs) != warmup + runs:
        raise LogError(f"the model's log holds {len(profile.runs)} runs instead of {warmup + runs}")

    spans = profile.spans.take(np.flatnonzero(profile.spans.run >= warmup))
    origin = Note(
        f"these are emx-onnx-cgen's reference kernels on this machine ({platform.machine()}, `{toolchain}`, "
        f"warm-up runs left out: {warmup}); they predict nothing about a chip or an optimised library",
        "info",
    )
    measured = attrs.evolve(
        profile,
        spans=attrs.evolve(spans, run=spans.run - warmup),
        runs=profile.runs[warmup:],
        notes=(origin, *profile.notes),
    )
    return Measurement(measured, outputs)
