"""From a model to its profile on this machine: generate, compile, warm up, repeat."""

import platform
import tempfile
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from hwprof import LogError, Note, Planner, Profile, Registry, Trial, parse_log, stage
from hwprof_emx.buffers import Array, seeded_inputs
from hwprof_emx.inputs import read_inputs
from hwprof_emx.network import Network, prepare
from hwprof_emx.program import build_program
from hwprof_emx.source import generate
from hwprof_emx.toolchain import Toolchain, find_toolchain


@attrs.frozen
class Measurement:
    """The measured runs, and the model's outputs after the last."""

    profile: Profile
    outputs: Sequence[Array]


def run_trial(trial: Trial, planner: Planner, registry: Registry) -> Profile:
    """Measure what `hwprof run` asks for, with this machine's C compiler."""
    network = prepare(trial.model, trial.dimensions)
    buffers = network.inputs
    inputs = read_inputs(trial.inputs, buffers) if trial.inputs else seeded_inputs(buffers, trial.seed)
    toolchain = find_toolchain()
    return measure(
        network, planner, inputs, registry=registry, toolchain=toolchain, warmup=trial.warmup, runs=trial.runs
    ).profile


def measure(
    network: Network,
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
        build = generate(network, planner)
    with tempfile.TemporaryDirectory(prefix="hwprof-") as folder:
        with stage("compiling"):
            program = build_program(build.artifacts, toolchain, Path(folder))
        inferences = (warmup + runs) * (planner.options.summary or 1)
        with stage("running", inferences) as advance:
            log = program.run(inputs, inferences, advance)
        outputs = program.outputs(network.outputs)
    profile = parse_log(registry, log, build.plan)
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
        provenance=attrs.evolve(profile.provenance, toolchain=str(toolchain)),
    )
    return Measurement(measured, outputs)
