"""Siracusa: PULPOpen's cluster with more memory and the N-EUREKA accelerator."""

from collections.abc import Generator
from importlib.resources import files

import attrs

from hwprof import Platform, Port, hookimpl
from hwprof_pulp import PULPOPEN


@hookimpl
def hwprof_platforms() -> list[Platform]:
    description = "Siracusa: 8 RI5CY cores and N-EUREKA, with pulp-sdk"
    return [attrs.evolve(PULPOPEN, name="siracusa", description=description, base=PULPOPEN.name, aliases=())]


@hookimpl(wrapper=True)
def hwprof_port() -> Generator[None, Port, Port]:
    port = yield
    chip = (files(__name__) / "chip.h").read_text("utf-8")
    return attrs.evolve(port, declarations=chip + port.declarations)
