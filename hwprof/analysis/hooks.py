"""The built-in metrics, and the input `model`."""

from collections.abc import Mapping
from typing import Any

from hwprof.analysis.aggregate.model_facts import with_model
from hwprof.model import Metric, Option, Profile
from hwprof.model.spans import BYTES_IN, BYTES_OUT, PAUSES
from hwprof.plugin.hookspecs import hookimpl

#: By the time that plugins see this input, it is a Graph.
MODEL = "model"


@hookimpl
def hwprof_metrics() -> list[Metric]:
    units = {BYTES_IN: "bytes", BYTES_OUT: "bytes", PAUSES: "pauses"}
    return [Metric(name, unit, listed=False) for name, unit in units.items()]


@hookimpl
def hwprof_inputs() -> list[Option]:
    return [Option(MODEL, "The model that ran, for the operation counts and source nodes that a log lacks.")]


@hookimpl(trylast=True)  # after the compilers' plugins, which know what their passes fuse
def hwprof_enrich_profile(profile: Profile, inputs: Mapping[str, Any]) -> Profile | None:
    return (
        with_model(profile, inputs[MODEL], profile.provenance.model or "the model")
        if MODEL in inputs
        else None
    )
