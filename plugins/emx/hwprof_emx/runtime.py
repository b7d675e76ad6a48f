"""Asking ONNX Runtime what a model computes, where its shapes or its course cannot be worked out."""

import os
import re
from collections.abc import Sequence

import onnx

from hwprof import ModelError
from hwprof_emx.buffers import Array

#: onnxruntime refuses a version above its own, and onnx stamps new models with the newest.
IR_VERSION = 10


class CannotLoad(ModelError):
    """ONNX Runtime does not take the model, whatever its inputs."""


def silence_telemetry() -> None:
    """Call this before anything imports onnxruntime, whose builds otherwise report to their maker."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def evaluate(model: onnx.ModelProto, wanted: Sequence[str], *feeds: Sequence[Array]) -> list[list[object]]:
    """Return the `wanted` values for each set of inputs. A failure is a ModelError."""
    silence_telemetry()
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows's provider ignores the variable
    trial = onnx.ModelProto()
    trial.CopyFrom(model)
    trial.ir_version = IR_VERSION
    del trial.graph.output[:]
    trial.graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(wanted))
    for value in trial.graph.input:  # or a branch that these sizes never take would be held to them
        value.type.tensor_type.ClearField("shape")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Its errors share no class narrower than Exception.
    try:
        session = onnxruntime.InferenceSession(trial.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception as error:
        raise CannotLoad(_cause(error)) from error
    fed = [value.name for value in model.graph.input]
    try:
        return [session.run(list(wanted), dict(zip(fed, arrays, strict=True))) for arrays in feeds]
    except Exception as error:
        raise ModelError(_cause(error)) from error


def _cause(error: Exception) -> str:
    """Leave out the runtime's own source files and C++ signatures."""
    return _NOISE.sub("", str(error))


_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Non-zero status code returned while running |Status Message: "
    r"|\S+\.(?:cc|h):\d+ (?:[^()]*\(.*?\)(?: const)?(?: \[with .*?\])? )?"
)
