"""Names, shapes, operation counts and lifetimes from a model's file."""

import contextlib
import random

import pytest

import hwprof
from support.tflite_models import Op, Tensor, chain, control_flow, model


def nodes(content):
    return hwprof.instrument(content, "host").graph.nodes


POOL = ("Pool2DOptions", {"FilterHeight": 3, "FilterWidth": 2})
LSTM = [(1, 7, 5), *[(4, 5)] * 4, *[(4, 4)] * 4, None, None, None, *[(4,)] * 4, None, None, (1, 4), (1, 4)]
COUNTS = {
    "CONV_2D": ([(1, 8, 8, 3), (16, 3, 3, 3), (16,)], (1, 4, 4, 16), (), 2 * 4 * 4 * 16 * 27),
    "DEPTHWISE_CONV_2D": ([(1, 8, 8, 3), (1, 5, 3, 6)], (1, 8, 8, 6), (), 2 * 8 * 8 * 6 * 15),
    "TRANSPOSE_CONV": ([(4,), (5, 2, 2, 3), (1, 4, 4, 3)], (1, 8, 8, 5), (), 2 * 4 * 4 * 3 * 2 * 2 * 5),
    "FULLY_CONNECTED": ([(2, 5, 6), (10, 30), None], (2, 10), (), 2 * 2 * 10 * 30),
    "BATCH_MATMUL": ([(2, 7, 3), (2, 7, 5)], (2, 3, 5), ("BatchMatMulOptions", {"AdjX": True}), 2 * 30 * 7),
    "MAX_POOL_2D": ([(1, 6, 4, 2)], (1, 2, 2, 2), POOL, 8 * 6),
    "SVDF": ([(1, 20), (8, 20), (8, 6), None, (1, 48)], (1, 4), (), 2 * (160 + 48)),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (LSTM, (1, 7, 4), (), 2 * 7 * 4 * (20 + 16)),
    "MEAN": ([(1, 4, 4, 2), (2,)], (1, 2), (), 32),
    "RESHAPE": ([(1, 6)], (2, 3), (), 0),
    "ADD": ([(-1, 6), (6,)], (-1, 6), (), None),
    "ethos-u": ([(1, 6)], (1, 2), (), None),
}


@pytest.mark.parametrize("op", COUNTS)
def test_operations(op):
    inputs, output, options, count = COUNTS[op]
    operator = Op(op, [shape and Tensor("in", shape) for shape in inputs], [Tensor("out", output)], options)
    (node,) = nodes(model(([], [operator], [])))
    assert (node.op, node.operations) == (op, count)


def test_sizes_follow_the_types():
    inputs = [Tensor("x", (1, 6), "INT16"), Tensor("w", (3, 5), "INT4"), None]
    (node,) = nodes(model(([], [Op("FULLY_CONNECTED", inputs, [Tensor("y", (3,), "INT8")])], [])))
    assert (node.input_shapes, node.size_bytes) == (((1, 6), (3, 5)), 12 + 8 + 3)


def test_missing_and_repeated_names_get_their_place():
    found = [node.name for node in nodes(chain("relu;add", "relu", "", "Größe"))]
    assert found == ["relu#0.0", "relu#0.1", "ADD#0.2", "Größe"]


def test_the_arena_holds_activations_while_they_are_live(tmp_path):
    x, a, b, y = (Tensor(name, (10,)) for name in "xaby")
    weights, state = Tensor("weights", (10,), data=1), Tensor("state", (2,), variable=True)
    ops = [Op("MUL", [x, weights], [a]), Op("ADD", [a, state], [b]), Op("ADD", [x, b], [y])]
    probes = hwprof.instrument(model(([x], ops, [a, y])), "host")
    probes.write(tmp_path)
    found = {each.name: (each.size_bytes, each.lifetime) for each in probes.plan.allocations}
    whole = (40, (0, 2))
    assert found == {"x": whole, "a": whole, "state": (8, None), "b": (40, (1, 2)), "y": (40, (2, 2))}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a TFLite model"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not a TFLite model"),
        (chain("a", "b")[:150], "damaged or cut short"),
        (model(([], [], [])), "no operators"),
        (None, "cannot read"),
    ],
    ids=["empty", "pointer", "cut", "no operators", "missing"],
)
def test_a_bad_file_is_named_with_its_fault(content, message, tmp_path):
    path = tmp_path / "net.tflite"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(hwprof.ModelError, match=message) as caught:
        hwprof.instrument(path, "host")
    assert "net.tflite" in str(caught.value)


def test_damage_gives_a_model_or_a_model_error():
    content, choices, read = control_flow(), random.Random(1), 0
    for _ in range(200):
        damaged = bytearray(content)
        damaged[choices.randrange(8, len(content))] = choices.choice([0, 0x7F, 0xFF])
        with contextlib.suppress(hwprof.ModelError):
            read += bool(nodes(damaged))
    assert 0 < read < 200
