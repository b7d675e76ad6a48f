"""The arrays of a generated model. Each tensor has its own, and constants go where the code does."""

import math
import re
from collections.abc import Mapping, Sequence

from hwprof import Allocation, MemoryLevel, Planner, logger
from hwprof_emx.network import Network

_VARIABLES, _CONSTANTS = "RAM", "ROM"
_DECLARATION = r"(?P<type>\w+(?:\(\d+\))?) (?P<name>\w+)(?P<shape>(?:\[[\w ]+\])+)"
_WEIGHT = re.compile(rf"^const (?:\w+ )*?{_DECLARATION} = ", re.MULTILINE)
_ARRAY = re.compile(_DECLARATION)
#: What emx-onnx-cgen puts before a tensor's name.
_PREFIX = re.compile(r"^(?:weight|tmp)\d+_")
_BYTES = {"bool": 1, "_Float16": 2, "__bf16": 2, "float": 4, "double": 8} | {
    f"{sign}int{bits}_t": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def describe_memory(
    planner: Planner,
    network: Network,
    *,
    kernels: str,
    parameters: str,
    declarations: Sequence[str],
    layers: Sequence[tuple[str, Sequence[str]]],
) -> None:
    """Read the arrays from the parts of the C. `layers` are pairs of a name and the calls that it makes."""
    if network.one_course:
        return
    weights = list(_WEIGHT.finditer(kernels))
    ends = list(_ARRAY.finditer(parameters))
    between = [match for line in declarations if (match := _ARRAY.search(line))]
    try:
        sizes = {match["name"]: _size(match) for match in (*weights, *ends, *between)}
    except (KeyError, ValueError) as error:  # a figure without some arrays would mislead
        logger().warning(f"memory is not reported: the size of an array is unknown ({error})")
        return

    lifetimes: dict[str, tuple[int, int]] = {}
    for step, (_, calls) in enumerate(layers):
        for name in sizes.keys() & re.findall(r"\w+", " ".join(calls)):
            lifetimes[name] = lifetimes.get(name, (step, step))[0], step
    last = max(len(layers) - 1, 0)
    for position, match in enumerate(ends):
        first, until = lifetimes.get(match["name"], (0, 0))
        lifetimes[match["name"]] = (0, until) if position < len(network.inputs) else (first, last)

    originals = network.names.originals
    constants = [
        Allocation(name=_name(name, originals), level=_CONSTANTS, size_bytes=sizes[name], role="weights")
        for name in (match["name"] for match in weights)
    ]
    variables = [
        Allocation(
            name=_name(name, originals),
            level=_VARIABLES,
            size_bytes=sizes[name],
            role="activations" if _PREFIX.sub("", name) in originals else "scratch",
            lifetime=lifetimes[name],
        )
        for name in (match["name"] for match in (*ends, *between))
        if name in lifetimes
    ]
    writable, constant = (sum(each.size_bytes for each in own) for own in (variables, constants))
    planner.memory = (
        MemoryLevel(_VARIABLES, reserved_bytes=writable, laid_out=True, holds="bulk"),
        MemoryLevel(_CONSTANTS, reserved_bytes=constant, laid_out=True, holds="code"),
    )
    planner.allocations = (*variables, *constants)
    planner.schedule = tuple(name for name, _ in layers)


def _size(declaration: re.Match[str]) -> int:
    sides = re.findall(r"\[(?:restrict )?([\w ]+)\]", declaration["shape"])
    return _BYTES[declaration["type"]] * math.prod(map(int, sides))


def _name(array: str, originals: Mapping[str, str]) -> str:
    return originals.get(_PREFIX.sub("", array), array)
