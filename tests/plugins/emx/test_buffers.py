import numpy as np
import pytest
from onnx import TensorProto, helper

from hwprof import ModelError
from hwprof_emx.buffers import Buffer, seeded_inputs, to_buffer
from support.onnx_models import value


def test_seeded_inputs_repeat_and_fit_their_buffers():
    buffers = [
        Buffer("x", np.dtype(code), shape) for code, shape in (("f4", ()), ("i1", (99,)), ("i8", (99,)))
    ]
    real, byte, index = seeded_inputs(buffers, 0)
    assert [(array.dtype, array.shape) for array in (real, byte, index)] == [
        (b.dtype, b.shape) for b in buffers
    ]
    assert byte.min() < 0 < byte.max()
    assert set(index) == {0, 1}
    assert seeded_inputs(buffers, 0)[0] == real != seeded_inputs(buffers, 1)[0]


@pytest.mark.parametrize(
    "declared",
    [
        value("x", None),
        value("x", [1], TensorProto.STRING),
        value("x", [1], TensorProto.INT4),
        helper.make_tensor_sequence_value_info("x", TensorProto.FLOAT, [1]),
    ],
)
def test_what_is_no_plain_array_is_refused(declared):
    with pytest.raises(ModelError, match="input or output 'x'"):
        to_buffer("x", declared)
