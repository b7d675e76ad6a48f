"""The shape of every value in a model, past where ONNX's own inference stops, and what bodies compute."""

import contextlib
from collections import ChainMap
from collections.abc import MutableMapping, Sequence

import attrs
import numpy as np
import onnx

from hwprof.graph.loading import text
from hwprof.graph.one_node import outputs_of
from hwprof.graph.operations import Count, count, total
from hwprof.graph.tensor import Tensor, attribute, constant, declared, is_small, stored

#: How many nodes of bodies are visited in one model, however its loops nest.
_VISITS = 20_000

Names = MutableMapping[str, Tensor]


class Known(dict[str, Tensor]):
    """A graph's values by name."""

    #: The operations of each If, Loop and Scan, by the name of its first output.
    bodies: dict[str, Count]
    #: Likewise the branch (1 for `then`) or the number of turns, where no input can change it.
    courses: dict[str, int]


def tensors(model: onnx.ModelProto) -> Known:
    """Return the type and shape of each value that the model declares, or that can be worked out."""
    outline = _without_weights(model)
    # Models for other compilers break ONNX's rules at will; what they declare still holds.
    with contextlib.suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
        outline = onnx.shape_inference.infer_shapes(outline, data_prop=True)
    known = Known(_declarations(outline.graph))
    known.update({weight.name: stored(weight) for weight in model.graph.initializer})
    walk = _Walk(opset_of(model))
    counts = ((node, walk.node(node, known)) for node in model.graph.node)
    known.bodies = {node.output[0]: inside for node, inside in counts if inside is not None and node.output}
    known.courses = walk.courses
    return known


def opset_of(model: onnx.ModelProto) -> int:
    """Return the version of the standard operators that the model uses."""
    versions = (each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    return next(versions, onnx.defs.onnx_opset_version())


@attrs.define
class _Walk:
    opset: int
    visits: int = 0
    courses: dict[str, int] = attrs.Factory(dict)

    def node(self, node: onnx.NodeProto, names: Names) -> Count | None:
        """Add to what `names` knows of a node's outputs. Return the operations of its bodies, if any."""
        inputs = [names.get(name, Tensor()) if name else None for name in node.input]
        before = [names.get(name, Tensor()) for name in node.output]
        inside: Count | None = None
        control = {"If": self._if, "Loop": self._loop, "Scan": self._scan}.get(node.op_type)
        if control:
            try:
                found, inside = control(node, [each or Tensor() for each in inputs], names)
            except (AttributeError, IndexError, TypeError, ValueError):
                found, inside = [], "its body does not fit its inputs and outputs"
        elif (
            node.op_type in ("Shape", "Size")
            or any(each.size_bytes is None for each in before)
            or all(each.value is not None for each in inputs if each)
        ):
            found = outputs_of(node, inputs, self.opset)
        else:
            found = []
        for name, old, new in zip(node.output, before, found, strict=False):
            if name and new.element and (old.shape is None or old.shape == new.shape):
                names[name] = new
        return inside

    def body(
        self, graph: onnx.GraphProto, inputs: Sequence[Tensor], outer: Names
    ) -> tuple[list[Tensor], Count]:
        """Return the outputs and the operations of one execution."""
        self.visits += len(graph.node) + 1
        if self.visits > _VISITS:
            return [Tensor()] * len(graph.output), "its loops take too many turns to follow"
        # What a body declares may hold for its first turn alone.
        own = {name: Tensor() for node in graph.node for name in node.output}
        own |= {weight.name: stored(weight) for weight in graph.initializer}
        own |= {value.name: each for value, each in zip(graph.input, inputs, strict=True)}
        names, counts = ChainMap(own, outer), []
        for node in graph.node:
            inside = self.node(node, names)
            counts.append(count(node, names) if inside is None else inside)
        return [names.get(value.name, Tensor()) for value in graph.output], total(counts)

    def _fix(self, node: onnx.NodeProto, course: int, names: Names) -> None:
        if isinstance(names, Known):  # a node of the main graph
            self.courses[node.output[0]] = course

    def _if(self, node: onnx.NodeProto, inputs: list[Tensor], names: Names) -> tuple[list[Tensor], Count]:
        branches = [attribute(node, name) for name in ("else_branch", "then_branch")]
        if inputs[0].scalar is not None:
            self._fix(node, inputs[0].scalar, names)
            return self.body(branches[bool(inputs[0].scalar)], [], names)
        (ours, one), (theirs, other) = (self.body(branch, [], names) for branch in branches)
        outputs = [Tensor(a.element, a.shape if a == b else None) for a, b in zip(ours, theirs, strict=True)]
        return outputs, one if one == other else "its branches differ, and the data chooses between them"

    def _loop(self, node: onnx.NodeProto, inputs: list[Tensor], names: Names) -> tuple[list[Tensor], Count]:
        graph, (limit, go, *state) = attribute(node, "body"), inputs
        go = go if node.input[1] else constant(np.array(True))
        by_data = "the data decides how many turns it takes"
        if go.scalar is None or (node.input[0] and limit.scalar is None):
            return [], by_data
        # Most loops do the same in every turn.
        shapes = [Tensor(each.element, each.shape) for each in state]
        (again, *results), each_turn = self.body(
            graph, [Tensor(onnx.TensorProto.INT64, ()), go, *shapes], names
        )
        steady = go.scalar and again.scalar and results[: len(state)] == shapes
        if steady and limit.scalar is not None and isinstance(each_turn, int):
            self._fix(node, turns := max(limit.scalar, 0), names)
            return shapes + [_stacked(each, turns, 0) for each in results[len(state) :]], each_turn * turns
        counts: list[Count] = []
        while go.scalar and (limit.scalar is None or len(counts) < limit.scalar):
            turn = constant(np.array(len(counts), np.int64))
            (go, *results), each_turn = self.body(graph, [turn, go, *state], names)
            state = results[: len(state)]
            counts.append(each_turn)
        if go.scalar is None and len(counts) != limit.scalar:
            return [], counts[-1] if self.visits > _VISITS else by_data
        self._fix(node, len(counts), names)
        return state + [_stacked(each, len(counts), 0) for each in results[len(state) :]], total(counts)

    def _scan(self, node: onnx.NodeProto, inputs: list[Tensor], names: Names) -> tuple[list[Tensor], Count]:
        scanned = attribute(node, "num_scan_inputs")
        state = [Tensor(each.element, each.shape) for each in inputs[:-scanned]]
        slices, turns = [], 0
        for each, axis in zip(
            inputs[-scanned:], attribute(node, "scan_input_axes", [0] * scanned), strict=True
        ):
            if each.shape is None or self.opset < 9:
                return [], "the length of what it scans is not known"
            shape = list(each.shape)
            turns = shape.pop(axis)
            slices.append(Tensor(each.element, tuple(shape)))
        results, each_turn = self.body(attribute(node, "body"), state + slices, names)
        self._fix(node, turns, names)
        stacks = results[len(state) :]
        axes = attribute(node, "scan_output_axes", [0] * len(stacks))
        outputs = state + [_stacked(each, turns, axis) for each, axis in zip(stacks, axes, strict=True)]
        return outputs, each_turn * turns if isinstance(each_turn, int) else each_turn


def _stacked(one: Tensor, turns: int, axis: int) -> Tensor:
    if one.shape is None:
        return Tensor(one.element)
    axis %= len(one.shape) + 1
    return Tensor(one.element, (*one.shape[:axis], turns, *one.shape[axis:]))


def _declarations(graph: onnx.GraphProto) -> dict[str, Tensor]:
    found: dict[str, Tensor] = {}
    for value in (*graph.input, *graph.output, *graph.value_info):
        if found.get(value.name, Tensor()).shape is None:
            found[value.name] = declared(value.type)
    return found


def _without_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Copy a model for shape inference, which serialises it, with its weights turned into inputs."""
    graph = model.graph
    outline = onnx.ModelProto(
        ir_version=onnx.IR_VERSION, opset_import=model.opset_import, functions=model.functions
    )
    outline.graph.CopyFrom(graph)
    del outline.graph.initializer[:]
    listed = {value.name for value in graph.input}
    for weight in graph.initializer:
        if is_small(weight):
            outline.graph.initializer.append(weight)
        elif weight.name not in listed:
            value = onnx.helper.make_tensor_value_info(text(weight.name), weight.data_type, weight.dims)
            outline.graph.input.append(value)
    # Inference gives up on the whole graph at a domain that is not imported.
    for domain in sorted(
        {text(node.domain) for node in graph.node} - {opset.domain for opset in model.opset_import}
    ):
        outline.opset_import.add(domain=domain, version=1 if domain else onnx.defs.onnx_opset_version())
    return outline
