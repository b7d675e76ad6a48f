"""Arm Cortex-M, timed by the DWT cycle counter or by SysTick."""

from importlib.resources import files

from hwprof import Fragment, Plan, Platform, Port, hookimpl


@hookimpl
def hwprof_platforms() -> list[Platform]:
    # Which counter a chip has shows only when it runs, so `cortexm` can promise only SysTick's width.
    targets = [
        ("cortexm", "Arm Cortex-M: the DWT cycle counter or else SysTick, 24 bits", 24),
        ("cortexm-dwt", "Arm Cortex-M: the DWT cycle counter alone, 32 bits", 32),
    ]
    return [
        Platform(name, description, clock_bits=bits, deeploy_platforms=["CMSISPlatform"])
        for name, description, bits in targets
    ]


@hookimpl
def hwprof_counter_setup(plan: Plan) -> Fragment:
    return Fragment(f"hwprof_cortexm_start({int(plan.platform.name == 'cortexm')});")


@hookimpl
def hwprof_port(plan: Plan) -> Port:
    return Port(
        headers=["stdio.h"],
        declarations="extern volatile uint32_t *hwprof_cortexm_counter; extern uint32_t hwprof_cortexm_flip;",
        definitions=(files(__name__) / "clock.c").read_text("utf-8"),
        clock=f"(*hwprof_cortexm_counter ^ hwprof_cortexm_flip) & {2**plan.platform.clock_bits - 1:#x}u",
        print_line="puts(line)",
    )
