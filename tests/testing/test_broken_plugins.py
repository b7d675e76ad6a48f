"""Plugins with one fault each fail the conformance suite, with a message that points at it."""

import attrs
import pytest

import hwprof
import hwprof_pulp
from hwprof.testing import Conformance
from support.rv32 import Board


def broken(platform=(), port=(), **hooks):
    """PULPOpen's plugin, with other fields in its Platform and Port, or other answers to some hooks."""
    changed = attrs.evolve(hwprof_pulp.PULPOPEN, name="broken", aliases=(), base="pulpopen", **dict(platform))
    hooks = {f"hwprof_{name}": (lambda answer=answer: answer) for name, answer in hooks.items()}
    hooks["hwprof_platforms"] = lambda: [changed]
    hooks["hwprof_port"] = lambda plan: attrs.evolve(hwprof_pulp.hwprof_port(plan), **dict(port))
    return type("Broken", (), {name: staticmethod(hwprof.hookimpl(hook)) for name, hook in hooks.items()})


FAULTS = {
    "a clock that counts down": (
        broken(port={"clock": "~TIMER_HIGH"}),
        "test_loop_of_known_length",
        "count up",
    ),
    "a divided clock": (broken(port={"clock": "TIMER_HIGH / 64"}), "test_loop_of_known_length", "divided"),
    "a clock that is not started": (broken(counter_setup=hwprof.Fragment()), "test_nesting", "clock"),
    "a clock narrower than stated": (
        broken(port={"clock": "TIMER_HIGH & 0xfff"}),
        "test_clock_width",
        "clock_bits=32",
    ),
    "every core is the master": (
        broken(master_core_predicate="1"),
        "test_single_master",
        "hwprof_master_core_predicate",
    ),
    "one core stands for all": (
        broken(port={"on_every_core": "function(0)"}),
        "test_single_master",
        "on_every_core",
    ),
    "a copy that copies nothing": (broken(port={"copy": "(void)0"}), "test_full_buffers", "log"),
    "lines that lose a byte": (
        broken(port={"print_line": "puts(line + 1)"}),
        "test_log_round_trip",
        "print_line",
    ),
    "a pause that is misdeclared": (
        broken(port={"clock_pauses": True}),
        "test_pause_and_resume",
        "clock_pauses",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_suite_finds(fault, tmp_path):
    plugin, check, hint = FAULTS[fault]

    class Suite(Conformance):
        target, plugins, iterations, patience = "broken", {"broken": plugin}, 100, 5000

        def run(self, sources):
            return Board("pulpopen").run(sources, [])

    suite = Suite()
    suite._folder, suite._registry = tmp_path, hwprof.make_registry(**suite.plugins)
    arguments = {"test_full_buffers": [256], "test_log_round_trip": [None]}.get(check, [])
    with pytest.raises((AssertionError, pytest.fail.Exception), match=hint):
        getattr(suite, check)(*arguments)
