"""The model's nodes behind the layers that Deeploy's own logs call `_MERGE_..._PASS_n`."""

import itertools
from collections.abc import Sequence

import attrs

from hwprof import Graph, Kind, Node, Profile

#: The passes of Deeploy's PULP targets that fuse an operator with the RequantShift after it.
_PASSES = {"_MERGE_CONVRQ_PASS_": "Conv", "_MERGE_GEMMRQ_PASS_": "Gemm"}


def with_sources(profile: Profile, graph: Graph) -> Profile:
    """Name the sources of fused layers, if they match the model's pairs in only one order."""
    producers = {tensor: node for node in graph.nodes for tensor in node.outputs}
    scopes = list(profile.scopes)
    for prefix, op in _PASSES.items():
        pairs = [
            (first, node)
            for node in graph.nodes
            if node.op == "RequantShift" and node.inputs
            if (first := producers.get(node.inputs[0])) and first.op == op
        ]
        layers = [s for s in scopes if s.kind is Kind.LAYER and s.name.removeprefix(prefix).isdigit()]
        in_line = all(_feeds(one[1], other[0], graph.nodes) for one, other in itertools.pairwise(pairs))
        if len(layers) == len(pairs) and in_line and not any(layer.sources for layer in layers):
            for layer, pair in zip(layers, pairs, strict=True):
                scopes[layer.id] = attrs.evolve(layer, sources=tuple(node.name for node in pair))
    return attrs.evolve(profile, scopes=tuple(scopes))


def _feeds(first: Node, second: Node, nodes: Sequence[Node]) -> bool:
    reached = set(first.outputs)
    for node in nodes:
        if not reached.isdisjoint(node.inputs):
            if node is second:
                return True
            reached.update(node.outputs)
    return False
