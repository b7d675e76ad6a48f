"""Where a layer's outputs lie, for their checksum."""

from typing import Any

import numpy as np

from hwprof import Output

#: The cores cannot address L3. Deeploy's runtime reads it with this function (dory_mem.h).
_READERS = {"L3": "cl_ram_read"}


def outputs(layer: Any, context: Any) -> list[Output]:
    """Return the whole tensors that a bound layer writes, wherever its tiles were computed."""
    buffers = (context.lookup(tensor.name) for tensor in layer.node.outputs)
    return [
        Output(
            context._mangle(buffer.name),
            int(np.prod(buffer.shape)) * buffer._type.referencedType.typeWidth // 8,
            _READERS.get(getattr(buffer, "_memoryLevel", ""), ""),
        )
        for buffer in buffers
    ]
