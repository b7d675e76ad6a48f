"""The conformance suite for plugins that use the portable recorder. It needs pytest."""

from hwprof.testing.conformance import Conformance

__all__ = ["Conformance"]
