"""Running emx-onnx-cgen, and placing probes around the calls that it writes."""

import itertools
import json
import re
from collections.abc import Sequence

import attrs
import jinja2

from hwprof import Build, ModelError, OptionError, Planner, Scope
from hwprof_emx.memory import describe_memory
from hwprof_emx.names import owner
from hwprof_emx.network import Network

_ENTRY = re.compile(r"^void model\((?P<parameters>.*)\) \{\n(?P<body>(?:    .*\n)*)\}\s*\Z", re.MULTILINE)
_KERNEL = re.compile(r"^[\w ]+ void (node\d+_\w+)\(", re.MULTILINE)
_CALL = re.compile(r"(node\d+_\w+)\(.*\);")
_PARAMETER = re.compile(r"(?:const )?(?P<type>\w+) (?P<name>\w+)\[restrict (?P<shape>\d+\](?:\[\d+\])*)")
_ARRAY = re.compile(r"[\w() ]+ \w+(?:\[\w+\])+;")


def generate(network: Network, planner: Planner) -> Build:
    """Return a build whose artifacts are the target's, with the instrumented `model.c` and `model.h`."""
    if planner.options.regions or planner.options.core_regions:
        raise OptionError("regions are for hand-written C; a generated model has only its layers")
    source = plain_source(network)
    entry = _ENTRY.search(source)
    if entry is None:
        raise _unexpected("no entry function")
    lines = [line.strip() for line in entry["body"].splitlines()]
    calls = [line for line in lines if _CALL.fullmatch(line)]
    if [call.partition("(")[0] for call in calls] != _KERNEL.findall(source):
        raise _unexpected("other than one call for each kernel")
    buffers = [_PARAMETER.fullmatch(parameter) for parameter in entry["parameters"].split(", ")]
    if None in buffers or len(buffers) != len(network.inputs) + len(network.outputs) + len(
        network.conditions
    ):
        raise _unexpected("other than one array for each input and output")

    planner.graph = network.graph
    # A node that was unrolled or rewritten becomes several calls, which together are its layer.
    groups = [(node, list(group)) for node, group in itertools.groupby(calls, owner)]
    layers = [_add_layer(planner, network, node) for node, _ in groups]
    describe_memory(
        planner,
        network,
        kernels=source[: entry.start()],
        parameters=entry["parameters"],
        declarations=[line for line in lines if _ARRAY.fullmatch(line)],
        layers=[(network.graph.nodes[node or 0].name, group) for node, group in groups],
    )
    build = planner.build()
    if "hwprof.h" not in build.artifacts:
        raise OptionError(
            f"the target {build.plan.platform.name!r} has no C recorder, so it cannot run this code"
        )

    # Static arrays need neither a heap nor a large stack.
    statements = [
        f"static {line}" if _ARRAY.fullmatch(line) else line for line in lines if not _CALL.fullmatch(line)
    ]
    statements.append(build.begin(planner.network))
    for layer, (_, group) in zip(layers, groups, strict=True):
        statements += [build.begin(layer), *group, build.end(layer)] if layer else group
    statements.append(build.end(planner.network))
    files = _render(
        network, source[: entry.start()], [match.groupdict() for match in buffers if match], statements
    )
    return attrs.evolve(build, artifacts={**build.artifacts, **files})


def plain_source(network: Network) -> str:
    """Return emx-onnx-cgen's own C, with the weights in it and its entry function called `model`."""
    from emx_onnx_cgen.compiler import Compiler, CompilerOptions

    options = CompilerOptions(large_weight_threshold=0, large_temp_threshold_bytes=0)
    try:
        source: str = Compiler(options).compile(network.model)
    except Exception as error:  # on odd models it raises much more than its own CompilerError
        raise ModelError(
            network.names.explain(
                f"emx-onnx-cgen cannot generate C: {error}; export this node in another form"
            )
        ) from error
    return source


def _add_layer(planner: Planner, network: Network, position: int | None) -> Scope | None:
    if position is None:
        raise _unexpected("a call that belongs to no node")
    node = network.graph.nodes[position]
    if not planner.selects_layer(node.name):
        return None
    return planner.add_layer(node.name, **node.facts)


def _render(
    network: Network, kernels: str, arrays: Sequence[dict[str, str]], statements: Sequence[str]
) -> dict[str, str]:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["comment"] = lambda name: re.sub(
        r"[*/?]", lambda m: f"\\u{ord(m[0]):04x}", json.dumps(name)
    )
    split = len(network.inputs)
    sides = {
        "input": list(zip(network.inputs, arrays[:split], strict=True)),
        "output": list(zip(network.outputs + network.conditions, arrays[split:], strict=True)),
    }
    facts = {"kernels": kernels, "sides": sides, "statements": [text for text in statements if text]}
    return {name: templates.get_template(f"{name}.j2").render(facts) for name in ("model.c", "model.h")}


def _unexpected(what: str) -> ModelError:
    return ModelError(f"cannot place probes in this model: emx-onnx-cgen wrote {what}")
