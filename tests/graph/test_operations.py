import pytest
from onnx import helper

from hwprof.graph.operations import count_operations


@pytest.mark.parametrize(
    ("op", "attributes", "inputs", "output", "expected"),
    [
        ("Conv", {}, [(1, 3, 8, 8), (4, 3, 3, 3), (4,)], (1, 4, 6, 6), 2 * 27 * 144),
        ("Conv", {"group": 4}, [(1, 4, 8, 8), (4, 1, 3, 3)], (1, 4, 6, 6), 2 * 9 * 144),
        ("ConvTranspose", {}, [(1, 3, 4, 4), (3, 5, 2, 2)], (1, 5, 8, 8), 2 * 48 * 20),
        ("QLinearConv", {}, [(1, 3, 8), (), (), (4, 3, 3)], (1, 4, 6), 2 * 9 * 24),
        ("Gemm", {"transB": 1}, [(2, 7), (5, 7)], (2, 5), 140),
        ("Gemm", {"transA": 1}, [(7, 2), (7, 5)], (2, 5), 140),
        ("MatMul", {}, [(2, 7), (3, 7, 5)], (3, 2, 5), 420),
        ("MatMul", {}, [(7,), (7,)], (), 14),
        ("MaxPool", {"kernel_shape": [2, 3]}, [(1, 1, 4, 6)], (1, 1, 2, 2), 24),
        ("GlobalAveragePool", {}, [(1, 2, 3, 3)], (1, 2, 1, 1), 18),
        ("Add", {}, [(4, 1), (3,)], (4, 3), 12),
        ("Sum", {}, [(5,)] * 3, (5,), 10),
        ("RequantShift", {}, [(10,), (), ()], (10,), 30),
        ("Reshape", {}, [None, None], None, 0),
        ("Conv", {}, [(1, 3, 8, 8), None], (1, 4, 6, 6), None),
        ("Conv", {}, [], (1, 4, 6, 6), None),
        ("MaxPool", {}, [(1, 1, 4, 6)], (1, 1, 2, 2), None),
        ("Relu", {}, [None], None, None),
        ("Mystery", {}, [(4,)], (4,), None),
    ],
)
def test_count(op, attributes, inputs, output, expected):
    assert count_operations(helper.make_node(op, [], [], **attributes), inputs, [output]) == expected
