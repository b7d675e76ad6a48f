"""Programs written against the released interface keep working."""

import attrs
import pytest

import hwprof
import hwprof_pulp
from hwprof import Platform

NAMES = """
ABSENT Counter Fragment Fragments Graph HarnessResult HwprofError Instrumentation Kind Layer Log LogError
ModelError Node Note Option OptionError Options Plan Platform PluginError Port Probe Profile ProfileBuilder
Registry Run Scope Span Spans Statistic __version__ concatenate harness_results hookimpl instrument load
logger make_registry printable write_atomically
"""


def test_every_released_name_is_still_public():
    namespace = {}
    exec("from hwprof import *", namespace)
    assert set(NAMES.split()) <= namespace.keys()
    assert hwprof.harness_results(hwprof.Log("Runtime: 5 cycles\n")) == [hwprof.HarnessResult(5)]
    assert hwprof_pulp.hwprof_parse_log(hwprof.Log("Runtime: 5 cycles\n")).duration == 5
    with pytest.raises(AttributeError, match="nonsense"):
        _ = hwprof.nonsense


def test_either_spelling_of_a_platforms_fit_sets_both():
    old = Platform("chip", deeploy_platforms=["A"])
    assert old == Platform("chip", compiler_platforms={"deeploy": "A"})
    assert (old.deeploy_platforms, old.compiler_platforms) == (("A",), {"deeploy": ("A",)})
    assert attrs.evolve(old, name="other").deeploy_platforms == ("A",)
    assert attrs.evolve(old, deeploy_platforms="B").compiler_platforms == {"deeploy": ("B",)}
    assert attrs.evolve(old, compiler_platforms={"deeploy": ["C"]}).deeploy_platforms == ("C",)
    assert attrs.evolve(old, deeploy_platforms=()).compiler_platforms == {}


def test_the_budgets_keep_their_keywords():
    options = hwprof.instrument(None, "siracusa", l1_bytes=512, l2_bytes=4096).options
    assert (options.l1_bytes, options.fast_bytes, options.l2_bytes, options.bulk_bytes) == (
        512,
        512,
        4096,
        4096,
    )
