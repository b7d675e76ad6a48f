"""Reading a model's inputs from a NumPy file."""

from collections.abc import Mapping, Sequence

import numpy as np

from hwprof import OptionError, StrPath
from hwprof_emx.buffers import Array, Buffer


def read_inputs(path: StrPath, inputs: Sequence[Buffer]) -> list[Array]:
    """Return an array for each of `inputs`, from an .npz or .npy file.

    Arrays are matched by name. A lone array fits a lone input, and those saved without names go in order.
    """
    arrays = _load(path)
    keys = [buffer.name for buffer in inputs]
    if not arrays.keys() >= set(keys):
        unnamed = [f"arr_{position}" for position in range(len(inputs))]
        if not (len(arrays) == len(inputs) == 1 or list(arrays) == unnamed):
            raise OptionError(f"{path} holds the arrays {list(arrays)}, but the model's inputs are {keys}")
        keys = list(arrays)
    return [
        _convert(arrays[key], buffer, f"{path}: {key!r}") for key, buffer in zip(keys, inputs, strict=True)
    ]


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
