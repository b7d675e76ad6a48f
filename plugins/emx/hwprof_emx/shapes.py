"""Declaring the type and shape of every tensor, as emx-onnx-cgen needs."""

from collections.abc import Sequence

import numpy as np
import onnx

from hwprof import ModelError
from hwprof.graph import Tensor, tensors
from hwprof_emx.buffers import Buffer, check_memory, seeded_inputs
from hwprof_emx.names import Names

#: Their output's size is a count of values, which two random inputs could agree on.
_SIZED_BY_DATA = ("Compress", "NonMaxSuppression", "NonZero", "Unique")

#: onnxruntime refuses a version above its own, and onnx stamps new models with the newest.
_IR_VERSION = 10


def declare_shapes(model: onnx.ModelProto, inputs: Sequence[Buffer], names: Names) -> dict[str, Tensor]:
    """Work out each tensor of an anonymised model from its inputs, declare it there, and return them all.

    What the model declared is dropped: it is often stale, and here it would size the arrays.
    """
    graph = model.graph
    model.ir_version = _IR_VERSION
    del graph.value_info[:]
    for value in graph.output:
        value.ClearField("type")
    known = tensors(model)
    check_memory(_total_bytes(known))
    produced = [(node, name) for node in graph.node for name in node.output if name]
    unknown = {name: node for node, name in produced if known.get(name, Tensor()).size_bytes is None}
    if unknown:
        first, second = _observe(model, list(unknown), inputs, names)
        for name, node in unknown.items():
            if first.get(name) != second.get(name) or node.op_type in _SIZED_BY_DATA:
                raise ModelError(names.explain(f"the shape of {name} depends on the data; it must be static"))
        known |= first
        check_memory(_total_bytes(known))

    outputs = {value.name for value in graph.output}
    graph.value_info.extend(onnx.ValueInfoProto(name=name) for _, name in produced if name not in outputs)
    for position in reversed(range(len(graph.value_info))):
        if known.get(graph.value_info[position].name, Tensor()).shape is None:  # a sequence
            del graph.value_info[position]
    for value in (*graph.value_info, *graph.output):
        if (tensor := known.get(value.name, Tensor())).shape is not None:
            value.type.CopyFrom(onnx.helper.make_tensor_type_proto(tensor.element, tensor.shape))
    return known


def _total_bytes(known: dict[str, Tensor]) -> int:
    return sum(tensor.size_bytes or 0 for tensor in known.values())


def _observe(
    model: onnx.ModelProto, wanted: list[str], inputs: Sequence[Buffer], names: Names
) -> list[dict[str, Tensor]]:
    """Run the model on two inputs. ONNX cannot infer past onnxruntime's own operators, such as QLinearAdd."""
    import onnxruntime

    trial = onnx.ModelProto()
    trial.CopyFrom(model)
    del trial.graph.output[:]
    trial.graph.output.extend(onnx.ValueInfoProto(name=name) for name in wanted)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    fed = [value.name for value in model.graph.input]
    try:
        session = onnxruntime.InferenceSession(trial.SerializeToString(), options, ["CPUExecutionProvider"])
        results = [
            session.run(wanted, dict(zip(fed, seeded_inputs(inputs, seed), strict=True))) for seed in (0, 1)
        ]
    except Exception as error:  # onnxruntime's errors share no narrower class
        raise ModelError(names.explain(f"cannot work out the model's shapes: {error}")) from error
    return [
        {
            name: Tensor(onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in zip(wanted, arrays, strict=True)
            if isinstance(array, np.ndarray)
        }
        for arrays in results
    ]
