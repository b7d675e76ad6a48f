"""GAP9, through the public calls of its SDK alone: its registers and event numbers are not published."""

from importlib.resources import files
from string import Template

import attrs

from hwprof import Fragment, Plan, Platform, Port, hookimpl
from hwprof_gap9.autotiler import hwprof_log_formats, hwprof_parse_log
from hwprof_pulp import EVENTS, ONE_COUNTER, PULPOPEN

__all__ = ["hwprof_log_formats", "hwprof_parse_log"]


@hookimpl
def hwprof_platforms() -> list[Platform]:
    # pi_perf_start selects saturation, and GAP9's own simulator models every event.
    counters = [
        attrs.evolve(counter, overflow="saturate", availability="", if_still="it stayed 0 on every core")
        for counter in PULPOPEN.counters
    ]
    gap9 = attrs.evolve(
        PULPOPEN,
        name="gap9",
        description="GAP9: 8 workers and a cluster controller, with the GAP SDK",
        aliases=(),
        compiler_platforms={"deeploy": ["GAP9Platform", "MemoryGAP9Platform", "MemoryGAP9PlatformWrapper"]},
        counters=counters,
    )
    return [gap9]


@hookimpl
def hwprof_counter_setup(plan: Plan) -> Fragment:
    bits = [f"1u << HWPROF_GAP9_{EVENTS[counter.name].sdk_name}" for counter in plan.counters] or ["0u"]
    return Fragment(f"hwprof_gap9_start({' | '.join(bits)}, {bits[0]}, {ONE_COUNTER}u);")


@hookimpl
def hwprof_master_core_predicate() -> str:
    return "(uint32_t)pi_core_id() == (uint32_t)pi_cl_cluster_nb_cores()"


@hookimpl
def hwprof_port(plan: Plan) -> Port:
    sources = files(__name__)
    selected = {counter.name: EVENTS[counter.name].sdk_name for counter in plan.counters}
    event = Template((sources / "event.h").read_text("utf-8"))
    names = dict.fromkeys(("CYCLES", "INSTR", "ST", *selected.values()))
    return Port(
        declarations=(sources / "port.h").read_text("utf-8")
        + "".join(event.substitute(name=n) for n in names),
        definitions=(sources / "port.c").read_text("utf-8"),
        clock="pi_perf_read(HWPROF_GAP9_CYCLES)",
        counters={name: f"pi_perf_read(HWPROF_GAP9_{sdk_name})" for name, sdk_name in selected.items()},
        core_id="pi_core_id()",
        controller=True,
        on_every_core="pi_cl_team_fork(HWPROF_GAP9_WORKERS, function, 0)",
        print_line='printf("%s\\n", line)',
        pause="pi_perf_stop()",
        resume="pi_perf_start()",
        clock_pauses=True,
        fast_section="PI_L1",
        bulk_section="PI_L2",
    )
