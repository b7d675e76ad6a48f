"""Write a small ONNX model shaped like a keyword-spotting network: `keyword_spotting.py OUT.onnx`.

It takes one second of audio as 49 frames of 10 cepstral coefficients, and scores 12 words through
depthwise-separable convolutions. The weights are seeded noise: it is there to be timed, not to listen.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FRAMES, COEFFICIENTS, CHANNELS, BLOCKS, WORDS = 49, 10, 32, 3, 12


def keyword_spotting() -> onnx.ModelProto:
    """Return the model, the same on every call."""
    random = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def layer(op: str, name: str, shape: tuple[int, ...] = (), **attributes: object) -> None:
        """Append a node that reads the one before, with weights of `shape` and a bias if one is given."""
        inputs = [nodes[-1].output[0] if nodes else "features"]
        if shape:
            spread = np.sqrt(2 / np.prod(shape[1:]))
            for part, size, scale in (("weight", shape, spread), ("bias", shape[:1], 0.1)):
                inputs.append(f"{name}.{part}")
                weights.append(
                    numpy_helper.from_array(random.normal(0, scale, size).astype("f4"), inputs[-1])
                )
        nodes.append(helper.make_node(op, inputs, [f"{name}.out"], name, **attributes))

    def convolution(name: str, shape: tuple[int, ...], **attributes: object) -> None:
        layer("Conv", name, shape, kernel_shape=shape[2:], **attributes)
        layer("Relu", f"{name}_relu")

    convolution("stem", (CHANNELS, 1, 10, 4), strides=(2, 2), pads=(4, 1, 5, 1))
    for block in range(1, BLOCKS + 1):
        convolution(f"depthwise{block}", (CHANNELS, 1, 3, 3), group=CHANNELS, pads=(1, 1, 1, 1))
        convolution(f"pointwise{block}", (CHANNELS, CHANNELS, 1, 1))
    layer("GlobalAveragePool", "pool")
    layer("Flatten", "flatten")
    layer("Gemm", "classifier", (WORDS, CHANNELS), transB=1)
    layer("Softmax", "softmax")
    nodes[-1].output[0] = "scores"

    graph = helper.make_graph(
        nodes,
        "keyword_spotting",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, (1, 1, FRAMES, COEFFICIENTS))],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, (1, WORDS))],
        weights,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return onnx.shape_inference.infer_shapes(model, strict_mode=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the example keyword-spotting model.")
    parser.add_argument("output", type=Path, metavar="OUT.onnx")
    output = parser.parse_args().output
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(keyword_spotting().SerializeToString())
