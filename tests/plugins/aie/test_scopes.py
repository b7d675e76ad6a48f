import onnx
import pytest

from hwprof import Kind, OptionError
from support.aie import mlir_build, vitis_build, write


@pytest.fixture
def model():
    return onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        net (float[1,4] x, float[4,4] w) => (float[1,4] z) { y = MatMul(x, w) z = Relu(y) }
    """)


@pytest.fixture
def graph(model):
    for node, name in zip(model.graph.node, ("dense", "act"), strict=True):
        node.name = name
    return model


def scopes(tmp_path, graph=None, tiles=("0_2",), **options):
    return write(tmp_path / "out", graph, build=mlir_build(tmp_path / "prj", tiles=tiles), **options).scopes


@pytest.mark.parametrize("functions", [{"dense": "conv", "act": "relu"}, "dense=conv, act=relu"])
def test_nodes_become_layers(tmp_path, graph, functions):
    dense, act = scopes(tmp_path, graph, functions=functions)
    assert (dense.kind, dense.name, dense.op, dense.parallel) == (Kind.LAYER, "dense", "MatMul", True)
    assert (dense.operations, dense.sources) == (32, ("dense",))
    assert act.details["location"] == "relu, tile 0:2, PC 1024-1040"


def test_a_layer_spread_over_tiles_claims_no_operations(tmp_path, graph):
    found = scopes(tmp_path, graph, ("0_2", "0_3"), functions={"dense": "conv"})
    assert [(scope.name, scope.operations) for scope in found] == [("dense@0:2", None), ("dense@0:3", None)]


def test_layers_that_share_a_function_share_a_row(tmp_path, graph):
    (both,) = scopes(tmp_path, graph, functions={"dense": "conv", "act": "conv"})
    assert (both.name, both.sources, both.operations) == ("dense+act", ("dense", "act"), None)


def test_a_layer_of_several_functions_names_each(tmp_path, graph):
    found = scopes(tmp_path, graph, functions={"dense": ["conv", "pool"]})
    assert [scope.name for scope in found] == ["dense/conv", "dense/pool"]


def test_function_names_alone_and_only(tmp_path):
    assert [scope.name for scope in scopes(tmp_path, functions=["pool", "conv", "pool"])] == ["pool", "conv"]
    assert [scope.name for scope in scopes(tmp_path, functions="pool,conv", only="c*")] == ["conv"]


def test_the_clock_comes_from_the_user_or_the_design(tmp_path):
    work = vitis_build(tmp_path / "Work")
    assert write(tmp_path, build=work, functions="conv").scopes[0].details["clock_hz"] == 1_250_000_000
    assert (
        write(tmp_path, build=work, functions="conv", clock_hz="1e9").scopes[0].details["clock_hz"] == 10**9
    )
    assert scopes(tmp_path, functions="conv")[0].details["clock_hz"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to measure"),
        ({"functions": {"dens": "conv"}}, "no node 'dens' .did you mean 'dense'"),
        ({"functions": [3]}, "list of names"),
        ({"functions": {"dense": None}}, "list of names"),
        ({"functions": {"dense": []}}, "list of names"),
        ({"functions": "conv", "only": "x"}, "matches no layer"),
        ({"functions": "conv", "measure": "total"}, "inclusive or self"),
        ({"functions": "conv", "clock_hz": 1250}, "in Hz"),
        ({"functions": "conv", "free_counters": "4"}, "0 to 3"),
        ({"functions": "conv", "device": "vck190"}, "unknown AIE device"),
        ({"functions": "conv", "xrt_ini": 3}, "takes a path"),
        ({"functions": "conv", "summary": 3}, "no recorder"),
    ],
)
def test_bad_options_write_nothing(tmp_path, graph, options, message):
    with pytest.raises(OptionError, match=message):
        scopes(tmp_path, graph, **options)
    assert not (tmp_path / "out").exists()
