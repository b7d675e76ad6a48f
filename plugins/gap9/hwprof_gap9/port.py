"""Putting the port's C together for one plan."""

from importlib.resources import files
from string import Template

from hwprof import Fragment, Plan, Port
from hwprof_pulp import EVENTS, ONE_COUNTER


def counter_setup(plan: Plan) -> Fragment:
    """Start the timer and the plan's counters. With `direct`, the first run then checks the registers."""
    bits = [f"1u << HWPROF_GAP9_{EVENTS[counter.name].sdk_name}" for counter in plan.counters] or ["0u"]
    start = f"hwprof_gap9_start({' | '.join(bits)}, {bits[0]}, {ONE_COUNTER}u);"
    return Fragment(f"{start} hwprof_gap9_check();" if _direct(plan) else start)


def make_port(plan: Plan) -> Port:
    """Return the port. Events go by the SDK's names, with or without `direct`."""
    direct = _direct(plan)
    selected = {counter.name: EVENTS[counter.name].sdk_name for counter in plan.counters}
    names = dict.fromkeys(("CYCLES", "INSTR", "ST", *selected.values()))
    events = "".join(Template(_source("event.h")).substitute(name=name) for name in names)
    stack = _source("stack.c") if plan.options.stack else ""
    evict = _source("evict.c", "hwprof_pulp")  # the caches have the same sizes
    if direct:
        clock, stamp = "HWPROF_GAP9_TIMER", "HWPROF_PULP_STAMP"
        access = _source("direct.h") + _source("stamp.h", "hwprof_pulp")
    else:
        clock, stamp = "hwprof_gap9_read_CYCLES()", "HWPROF_GAP9_STAMP"
        access = _source("sdk.h")
    return Port(
        declarations=_source("port.h") + events + access,
        definitions=_source("port.c") + _source("direct.c" if direct else "sdk.c") + evict + stack,
        clock=clock,
        counters={name: f"hwprof_gap9_read_{sdk_name}()" for name, sdk_name in selected.items()},
        core_id="pi_core_id()",
        controller=True,
        on_every_core="hwprof_gap9_fork(function)",
        print_line="hwprof_gap9_print(line)" if direct else 'printf("%s\\n", line)',
        pause="pi_perf_stop()",
        resume="pi_perf_start()",
        clock_pauses=True,
        mask_interrupts="hwprof_gap9_mask()",
        unmask_interrupts="hwprof_gap9_unmask(saved)",
        fast_section="PI_L1",
        fast_starts_zeroed=False,  # the public SDK loads L1 as the cluster opens, but 5.x is not known to
        bulk_section="PI_L2",
        copy="hwprof_gap9_copy(to, from, bytes)",
        stamp=f"{stamp}(slot, {clock})",
        evict="hwprof_pulp_evict()",
        stack_low="hwprof_gap9_stack(0)",
        stack_high="hwprof_gap9_stack(1)",
    )


def _direct(plan: Plan) -> bool:
    return bool(plan.options.plugin.get("direct"))


def _source(name: str, package: str = __package__) -> str:
    return (files(package) / name).read_text("utf-8")
