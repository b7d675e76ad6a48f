"""A model's inputs and outputs as arrays."""

from collections.abc import Sequence
from math import prod
from typing import Any

import attrs
import numpy as np
import numpy.typing as npt
import onnx

from hwprof import ModelError

Array = npt.NDArray[Any]

#: Every tensor is a static array, and common linkers cannot place more than this.
MEMORY_LIMIT = 1 << 30


@attrs.frozen
class Buffer:
    """One input or output, under its name in the user's model."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def size_bytes(self) -> int:
        """The size of the dense array."""
        return prod(self.shape) * self.dtype.itemsize


def to_buffer(name: str, value: onnx.ValueInfoProto) -> Buffer:
    """Describe an input or output whose dimensions are all known, or refuse one that is no plain array."""
    kind = value.type.tensor_type
    if kind.elem_type not in onnx.helper.get_all_tensor_dtypes() or not kind.HasField("shape"):
        raise ModelError(f"the model's input or output {name!r} is not a tensor of known type and rank")
    dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
    if dtype.kind not in "biuf" or dtype.isbuiltin != 1:
        element = onnx.TensorProto.DataType.Name(kind.elem_type)
        raise ModelError(f"the model's input or output {name!r} has the unsupported type {element}")
    return Buffer(name, dtype, tuple(dimension.dim_value for dimension in kind.shape.dim))


def check_memory(size_bytes: int) -> None:
    """Refuse tensors that are too large together."""
    if size_bytes > MEMORY_LIMIT:
        raise ModelError(
            f"the model's tensors need {size_bytes >> 20:,} MiB or more; "
            f"the limit is {MEMORY_LIMIT >> 20:,} MiB"
        )


def seeded_inputs(inputs: Sequence[Buffer], seed: int) -> list[Array]:
    """Return random values: floats in [0, 1), bytes of any value, and 0 or 1 for what may be an index."""
    random = np.random.default_rng(seed)

    def draw(buffer: Buffer) -> Array:
        if buffer.dtype.kind == "f":
            return random.random(buffer.shape)
        if buffer.dtype in (np.int8, np.uint8):
            return random.integers(0, 256, buffer.shape)
        return random.integers(0, 2, buffer.shape)

    return [np.asarray(draw(buffer)).astype(buffer.dtype) for buffer in inputs]
