from importlib import metadata

import numpy as np
import pytest
from onnx import helper

from hwprof import HwprofError, ModelError
from hwprof_emx.network import prepare
from support.onnx_models import chain, model_of, needs_emx, value

pytestmark = needs_emx


def test_the_users_model_is_left_alone_and_its_names_are_kept():
    model = chain(["a", "b"], ["batch", 4])
    network = prepare(model, {"batch": 3})
    assert model == chain(["a", "b"], ["batch", 4])
    assert [(buffer.name, buffer.shape) for buffer in network.inputs + network.outputs] == [
        ("x", (3, 4)),
        ("y", (3, 4)),
    ]
    assert [(node.name, node.inputs) for node in network.graph.nodes] == [("a", ("x",)), ("b", ("t1",))]


def test_stale_shapes_do_not_size_the_arrays():
    model = chain(["a", "b"], [8, 4])
    model.graph.value_info.append(value("t1", [1, 4]))
    model.graph.output[0].CopyFrom(value("y", [1, 4]))
    assert [node.output_shapes for node in prepare(model).graph.nodes] == [((8, 4),)] * 2


def test_shapes_past_an_onnxruntime_operator_come_from_running_it():
    model = model_of([helper.make_node("Gelu", ["x"], ["y"], domain="com.microsoft")], [2, 3])
    model.opset_import.add(domain="com.microsoft", version=1)
    assert prepare(model).outputs[0].shape == (2, 3)


def test_local_functions_are_opened():
    model = model_of([helper.make_node("Twice", ["x"], ["y"], domain="mine")], [2])
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    model.functions.append(helper.make_function("mine", "Twice", ["a"], ["b"], body, model.opset_import))
    model.opset_import.add(domain="mine", version=1)
    assert [node.op for node in prepare(model).graph.nodes] == ["Add"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (chain(["odd"], op="Mystery"), "node 'odd' .* does not support the operator Mystery"),
        (model_of([helper.make_node("Relu", ["x"], ["y"], domain="mine")], [1]), r"operator mine\.Relu"),
        (chain(["where"], op="NonZero"), "node 'where' .* shape of y depends on the data"),
        (
            model_of(
                [helper.make_node("Add", ["x", "w"], ["y"], "sum")], [3], weights={"w": np.ones(4, "f4")}
            ),
            "node 'sum' .* cannot work out the model's shapes",
        ),
        (chain(["a"], [1 << 20, 1 << 20]), "the limit is 1,024 MiB"),
        (chain(["a"] * 9, [1 << 25]), "the limit is 1,024 MiB"),
    ],
    ids=["operator", "domain", "data", "mismatch", "input size", "total size"],
)
def test_refusals(model, message):
    with pytest.raises(ModelError, match=message):
        prepare(model)


def test_another_series_of_the_generator_is_refused(monkeypatch):
    monkeypatch.setattr(metadata, "version", lambda name: "1.0.0")
    with pytest.raises(HwprofError, match=r"needs emx-onnx-cgen 1\.4\.x, not 1\.0\.0"):
        prepare(chain(["a"]))
