"""Measuring a model on this machine, with a compiler that can build and run it here."""

import datetime
from collections.abc import Mapping
from typing import Any

import attrs

from hwprof.model import Profile
from hwprof.model.errors import OptionError
from hwprof.planning.compiler import Trial, compilers
from hwprof.planning.options import resolve
from hwprof.planning.planner import Planner
from hwprof.plugin.registry import Registry, blame
from hwprof.workflows.loading import finish


def run_locally(trial: Trial, options: Mapping[str, Any], registry: Registry) -> Profile:
    """Return the profile from the first compiler that takes the model. `options` are the probes'."""
    for compiler in compilers(registry):
        if compiler.local_target is None:
            continue
        target = registry.target(compiler.local_target)
        planner = Planner(target, resolve(target.platform, **{**compiler.local_options, **options}), None)
        with blame(repr(compiler.name), "run"):
            profile = compiler.run(trial, planner, registry)
        if profile is not None:
            now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
            provenance = attrs.evolve(
                profile.provenance,
                model=trial.model,
                time=now,
                files=(),
                inferences=trial.runs * (planner.options.summary or 1),
            )
            return finish(attrs.evolve(profile, provenance=provenance), registry)
    raise OptionError("; ".join([f"no installed compiler can run {trial.model} here", *registry.problems]))
