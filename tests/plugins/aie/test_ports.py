import pytest

from hwprof import OptionError
from hwprof_aie.ports import split_ports
from support.aie import mlir_build, vitis_build, write


def test_each_shim_column_has_two_counters(tmp_path):
    plan = write(
        tmp_path,
        build=vitis_build(tmp_path / "Work"),
        latency={
            "conv1": "prod_in1:lenet.prod_out1",
            "rest": "prod_in2:prod_out2",
            "all": "prod_in1:prod_out2",
        },
        throughput=["prod_out2:64", "ddr:64"],
    )
    runs = [[scope.name for scope in run] for run in split_ports(plan.scopes)]
    assert runs == [["conv1", "rest", "ddr"], ["all"], ["prod_out2"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"latency": "prod_in1:prod_ot1"}, "no port 'prod_ot1' .did you mean 'prod_out1'"),
        ({"latency": "prod_out1:prod_in1"}, "swap"),
        ({"latency": "prod_in1:lenet.prod_in1"}, "same port"),
        ({"latency": "prod_in1"}, "INPUT:OUTPUT"),
        ({"throughput": "prod_out1"}, "PORT:BYTES"),
        ({"throughput": "prod_out1:6"}, "multiple of 4"),
        ({"throughput": "prod_out1:4294967296"}, "below 4 GiB"),
        ({"throughput": "prod_out1:8", "counters": "entries"}, "need the option functions"),
    ],
)
def test_refusals(tmp_path, options, message):
    with pytest.raises(OptionError, match=message):
        write(tmp_path, build=vitis_build(tmp_path / "Work"), **options)


def test_a_gmio_goes_to_xrt_by_its_path_in_the_graph(tmp_path):
    plan = write(tmp_path, build=vitis_build(tmp_path / "Work"), latency="ddr:prod_out1", throughput="ddr:8")
    assert [scope.details["ports"] for scope in plan.scopes] == [["lenet.ddr", "prod_out1"], ["lenet.ddr"]]


def test_ports_need_metadata(tmp_path):
    with pytest.raises(OptionError, match="Work folder"):
        write(tmp_path, build=mlir_build(tmp_path), latency="a:b")
