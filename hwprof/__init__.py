"""A vendor-neutral profiler for neural networks on microcontrollers and accelerators."""

from hwprof.api import Instrumentation, instrument, load
from hwprof.capture.harness import HarnessResult, harness_results
from hwprof.compilers.deeploy import Probe
from hwprof.defaults import make_registry
from hwprof.diagnostics import logger, printable
from hwprof.errors import HwprofError, LogError, ModelError, OptionError, PluginError
from hwprof.files import write_atomically
from hwprof.hookspecs import hookimpl
from hwprof.model import (
    ABSENT,
    Counter,
    Fragment,
    Fragments,
    Graph,
    Kind,
    Layer,
    Log,
    Node,
    Note,
    Option,
    Options,
    Plan,
    Platform,
    Port,
    Profile,
    ProfileBuilder,
    Run,
    Scope,
    Span,
    Spans,
    Statistic,
    concatenate,
)
from hwprof.registry import Registry
from hwprof.version import __version__

__all__ = [
    "ABSENT",
    "Counter",
    "Fragment",
    "Fragments",
    "Graph",
    "HarnessResult",
    "HwprofError",
    "Instrumentation",
    "Kind",
    "Layer",
    "Log",
    "LogError",
    "ModelError",
    "Node",
    "Note",
    "Option",
    "OptionError",
    "Options",
    "Plan",
    "Platform",
    "PluginError",
    "Port",
    "Probe",
    "Profile",
    "ProfileBuilder",
    "Registry",
    "Run",
    "Scope",
    "Span",
    "Spans",
    "Statistic",
    "__version__",
    "concatenate",
    "harness_results",
    "hookimpl",
    "instrument",
    "load",
    "logger",
    "make_registry",
    "printable",
    "write_atomically",
]
