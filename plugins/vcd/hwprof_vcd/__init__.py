"""How long the accelerator and the DMA were busy in each scope, from GVSoC's value change dump."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hwprof import Metric, Option, Profile, hookimpl
from hwprof_vcd.engines import ACCELERATOR_BUSY, DMA_BUSY, add_busy_times


@hookimpl
def hwprof_inputs() -> list[Option]:
    return [Option("vcd", "GVSoC's VCD file of the same run, for the accelerator's and the DMA's busy time.")]


@hookimpl
def hwprof_metrics() -> list[Metric]:
    return [ACCELERATOR_BUSY, DMA_BUSY]


@hookimpl
def hwprof_enrich_profile(profile: Profile, inputs: Mapping[str, Any]) -> Profile | None:
    return add_busy_times(profile, Path(inputs["vcd"])) if inputs.get("vcd") else None
