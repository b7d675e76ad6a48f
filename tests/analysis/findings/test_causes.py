import attrs
import pytest

from hwprof import Allocation, Frame, FunctionTime, Metric, Peak
from hwprof.analysis.aggregate.program import Breakdown
from hwprof.analysis.findings.ranking import findings
from support.profiles import Program, active


def found(profile, **fields):
    program = Breakdown(attrs.evolve(profile.build() if isinstance(profile, Program) else profile, **fields))
    return {
        each.problem.rule: (each.stake, each.cases[0][1].evidence)
        for each in findings(program, program.layers)
    }


def inside(*stack, duration=400, **more):
    """A layer of 1,000 cycles, of which one stack takes `duration`. A name in brackets is inlined."""
    frames = tuple(Frame(name.strip("()"), inlined=name[0] == "(") for name in ("kernel", *stack))
    rest = FunctionTime(scope=1, stack=frames[:1], duration=1000 - duration)
    return found(
        Program().layer("a", 1000),
        functions=(FunctionTime(scope=1, stack=frames, duration=duration, **more), rest),
    )


@pytest.mark.parametrize(
    ("stack", "rule"),
    [
        (["__muldf3"], "software_float"),
        (["__aeabi_fadd"], "software_float"),
        (["__divdi3", "__clzsi2"], "division"),
        (["memcpy"], "copying"),
        (["pulp_nn_im2col_u8_to_u8"], "im2col"),
        (["(pi_cl_team_barrier)", "(evt_read32)"], "barriers"),
    ],
)
def test_a_kind_of_function_is_named_with_its_time(stack, rule):
    assert inside(*stack) == {rule: (400, f"spends 40% of its time in {stack[0].strip('()')}")}
    assert not inside(*stack, duration=50)


def test_what_a_fork_calls_is_not_the_forks():
    assert not inside("(pi_cl_team_fork)", "convolve")


def test_dividing_instructions_count_alone():
    assert inside("scale", dividing=300) == {
        "division": (300, "spends 30% of its time in the divisions of scale")
    }


def test_layers_that_are_all_slow_are_below_the_ceiling_and_listed_last():
    program = Program()
    for name in "abc":
        program.tiled(name, [(3000, 10_000, 0)], op="Conv", operations=1000)
    problems = found(program, peaks=(Peak("any", 10),))
    assert list(problems) == ["waiting", "below_ceiling"]
    assert "computes for 10,000 cycles where the limit of compute allows 100" in problems["below_ceiling"]
    assert "below_ceiling" not in found(program, peaks=(Peak("any", 1),))


def test_one_core_is_named_with_its_kernel():
    stake, evidence = found(Program().tiled("a", [(0, 1000, 0)], cores=active(996, 4, 4, 4)))["one_core"]
    assert (stake, "kernel_fn" in evidence) == (744, True)


def test_the_tensor_that_is_fetched_again_is_named():
    profile = Program().tiled("a", [(300, 2000, 0)] * 4, size_bytes=1000).build()
    scopes = tuple(
        attrs.evolve(s, transfers=((4, 900, 100),)) if s.name == "tile" else s for s in profile.scopes
    )
    values = {name: column for name, column in profile.spans.values.items() if "bytes" not in name}
    profile = attrs.evolve(profile, scopes=scopes, spans=attrs.evolve(profile.spans, values=values))
    buffers = tuple(
        Allocation(name=name, level="L1", size_bytes=size, role="weights", lifetime=(0, 0), tile=tile)
        for name, size, tile in (("w", 800, True), ("w", 800, False), ("x", 100, True), ("x", 400, False))
    )
    assert found(profile, allocations=buffers, schedule=("a",))["refetching"] == (
        900,
        "fetches 3,600 bytes from L2 for tensors of 1,000, above all w",
    )


def test_accelerators_that_wait_and_layers_that_miss_them():
    program = Program().layer("fast", 1000, op="Conv", operations=8000, details={"engine": "NPU"})
    profile = program.layer("slow", 9000, op="Conv", operations=8000, details={"engine": "cores"}).build()
    assert not found(profile)
    assert found(profile.with_metric(Metric("accelerator_busy", "cycles"), {1: 200})) == {
        "missed_accelerator": (8000, "runs on cores"),
        "idle_accelerator": (800, "keeps NPU busy for 200 of 1,000 cycles, in 1 tile"),
    }
