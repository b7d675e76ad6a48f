"""Reading a model's inputs from a NumPy file."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from hwprof import OptionError, StrPath
from hwprof.graph import sizes_of, text, true_inputs
from hwprof_emx.buffers import Array, Buffer


def read_inputs(path: StrPath, inputs: Sequence[Buffer]) -> list[Array]:
    """Return an array for each of `inputs`, from an .npz or .npy file."""
    arrays = _matched(path, [buffer.name for buffer in inputs])
    return [
        _convert(array, buffer, f"{path}: {key!r}")
        for (key, array), buffer in zip(arrays, inputs, strict=True)
    ]


def sizes_from(path: StrPath, model: onnx.ModelProto) -> dict[str, int]:
    """Return the sizes that a file of inputs gives to the model's open dimensions."""
    inputs = true_inputs(model.graph)
    arrays = _matched(path, [text(value.name) for value in inputs])
    shapes = {text(value.name): array.shape for value, (_, array) in zip(inputs, arrays, strict=True)}
    return sizes_of(model, shapes)


def _matched(path: StrPath, keys: list[str]) -> list[tuple[str, Array]]:
    """Arrays are matched by name. A lone array fits a lone input, and unnamed ones go in order."""
    arrays = _load(path)
    if not arrays.keys() >= set(keys):
        unnamed = [f"arr_{position}" for position in range(len(keys))]
        if not (len(arrays) == len(keys) == 1 or list(arrays) == unnamed):
            raise OptionError(f"{path} holds the arrays {list(arrays)}, but the model's inputs are {keys}")
        keys = list(arrays)
    return [(key, arrays[key]) for key in keys]


def _load(path: StrPath) -> Mapping[str, Array]:
    try:
        with open(path, "rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            arrays = {"arr_0": loaded} if isinstance(loaded, np.ndarray) else loaded
            return {name: np.asarray(array) for name, array in arrays.items()}
    except OSError as error:
        raise OptionError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # from zipfile, zlib or numpy's header parser
        raise OptionError(f"{path} is not an .npz or .npy file of numbers, or it is damaged") from error


def _convert(array: Array, buffer: Buffer, where: str) -> Array:
    if array.shape != buffer.shape and (1, *array.shape) != buffer.shape:
        raise OptionError(
            f"{where} has the shape {list(array.shape)}, "
            f"but the input {buffer.name!r} needs {list(buffer.shape)}"
        )
    if array.dtype.kind in "biuf":
        with np.errstate(all="ignore"):
            converted = array.astype(buffer.dtype)
        # Rounding to a narrower float is expected; overflowing it, or changing an integer, is not.
        kept = (
            np.isfinite(converted) == np.isfinite(array) if buffer.dtype.kind == "f" else converted == array
        )
        if np.all(kept):
            return converted.reshape(buffer.shape)
    raise OptionError(
        f"{where} has {array.dtype} values that do not fit the {buffer.dtype} input {buffer.name!r}"
    )
