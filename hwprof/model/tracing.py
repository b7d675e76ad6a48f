"""What a plugin does to have a command's simulator traced."""

from collections.abc import Mapping
from typing import Any


class Tracing:
    """A request for an instruction trace during one run of a command. `hwprof_tracing` makes it."""

    def environment(self, base: Mapping[str, str]) -> Mapping[str, str]:
        """Return the command's environment with the request added."""
        return base

    def inputs(self) -> Mapping[str, Any]:
        """After the command, return inputs for `hwprof_enrich_profile`, or raise a HwprofError."""
        return {}
