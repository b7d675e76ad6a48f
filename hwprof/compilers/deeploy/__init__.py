"""Placing probes in the code that Deeploy generates. Deeploy itself is imported only once a deployer runs."""

from hwprof.compilers.deeploy.attachment import attach
from hwprof.compilers.deeploy.probe import Probe

__all__ = ["Probe", "attach"]
