"""Released spellings that name a compiler or a memory level, and what each forwards to.

Programs and stored files use them, so they stay. The rest of the core names none.
"""

import importlib
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

#: For each released module, the names that another one defines.
MOVED = {
    "hwprof": {"Probe": "hwprof_deeploy", "harness_results": "hwprof_deeploy"},
    "hwprof_pulp": {"hwprof_log_formats": "hwprof_deeploy", "hwprof_parse_log": "hwprof_deeploy.released"},
}

#: The keywords, and with dashes the flags, that set the recorder's two budgets.
FAST_BUDGET, BULK_BUDGET = "l1_bytes", "l2_bytes"


def released_name(module: str, name: str) -> Any:
    """Serve a module's `__getattr__`: import a name that has moved, only when it is used."""
    if name not in MOVED[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(importlib.import_module(MOVED[module][name]), name)


@attrs.frozen(kw_only=True)
class Budgets:
    """The fields of `Options` that limit the recorder's static memory; None for the platform's defaults."""

    l1_bytes: int | None = None
    l2_bytes: int | None = None

    @property
    def fast_bytes(self) -> int | None:
        """The budget in the small fast memory."""
        return self.l1_bytes

    @property
    def bulk_bytes(self) -> int | None:
        """The budget in the large slow memory."""
        return self.l2_bytes


class _Mirror(tuple[str, ...]):
    """A copy of an entry of `compiler_platforms`. `attrs.evolve` passes it on, but nobody asked for it."""


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return given if isinstance(given, _Mirror) else (given,) if isinstance(given, str) else tuple(given)


def _platforms(given: Mapping[str, Iterable[str]]) -> Mapping[str, tuple[str, ...]]:
    return {compiler: tuple(_names(names)) for compiler, names in given.items()}


@attrs.frozen(kw_only=True)
class CompilerFit:
    """The fields of `Platform` that say whose generated code it runs."""

    #: For each compiler's name, its own names of the platforms that this target fits.
    compiler_platforms: Mapping[str, tuple[str, ...]] = attrs.field(factory=dict, converter=_platforms)
    #: The same as `compiler_platforms["deeploy"]`, which it replaces if it is given.
    deeploy_platforms: tuple[str, ...] = attrs.field(default=_Mirror(), converter=_names)

    def __attrs_post_init__(self) -> None:
        fits = dict(self.compiler_platforms)
        if not isinstance(self.deeploy_platforms, _Mirror):
            fits["deeploy"] = self.deeploy_platforms
        object.__setattr__(self, "compiler_platforms", {name: own for name, own in fits.items() if own})
        object.__setattr__(self, "deeploy_platforms", _Mirror(fits.get("deeploy", ())))


#: Primes the compressor of a log's header. In log format 1, changing one byte makes stored logs unreadable.
LOG_1_DICTIONARY = (
    b'"manual":true,"kind":"region","details":{"regions":["only":["levels":["summary":"l1_bytes":"l2_bytes":'
    b'"reasons":[["if_still":"overflow":"saturate","bits":64,"clock_bits":"unit":"ns"'
    b'"active_cycles","instructions","load_stalls","loads","stores","taken_branches","icache_stalls"'
    b'"scopes":["network","layer","tile","kernel"],"counters":[{"name":'
    b'{"double_buffered":true,"kind":"first_fetch","level":"L3","name":"first fetch","parent":2,'
    b'{"double_buffered":true,"kind":"final_wait","level":"L2","name":"final wait","parent":7,'
    b'{"kind":"kernel","name":"pulp_nn_conv_u8_u8_i8","parallel":true,"parent":2,"repeats":1},'
    b'"inserted":true,"name":"_MERGE_CONVRQ_PASS_0_tensor_pre_transpose","op":"Transpose"'
    b'"op":"RequantizedConv","Gemm","MatMul","Reshape","MaxPool","RequantShift","Add"'
    b'{"options":{},"platform":{"name":""},"scopes":[{"kind":"network","name":"network"},'
    b'{"input_shapes":[[1,1],[1,1]],"kind":"layer","name":"","op":"","operations":1,"output_shapes":[[1,1]],'
    b'"parent":1,"shared_begin":true,"size_bytes":1,"sources":[""]},'
    b'{"kind":"setup","level":"L2","name":"setup","parent":1,"shared_begin":true},'
    b'{"inline":true,"kind":"tile","level":"L2","name":"tile","parent":2,"repeats":1,"shared_begin":true,'
    b'"shared_end":true,"transfers":[[1,1,1]]},'
    b'{"kind":"input_wait","level":"L2","name":"input wait","parent":1,"shared_begin":true},'
    b'{"kind":"compute","level":"L2","name":"kernel","parent":2,"shared_begin":true},'
    b'{"kind":"output_wait","level":"L2","name":"output wait","parent":3,"shared_begin":true}],'
    b'"tool_version":"0.1.0"}'
)
