import csv
import io

import pytest

import hwprof
from support.onnx_models import chain, saved


@pytest.fixture
def log(tmp_path):
    (tmp_path / "run.log").write_text("NEG took 30 ticks (0 ms).\nNEG took 40 ticks (0 ms).\n")
    return tmp_path / "run.log"


def test_a_log_of_operators_takes_the_nodes_in_order(log, tmp_path):
    profile = hwprof.load(log, model=saved(chain(["a", "b"], (2, 3)), tmp_path))
    assert [(layer.scope.sources, layer.scope.operations) for layer in profile.layers] == [
        (("a",), 6),
        (("b",), 6),
    ]


def test_the_files_types_give_no_bytes(log, tmp_path):
    profile = hwprof.load(log, model=saved(chain(["a", "b"], (2, 3)), tmp_path))
    assert [layer.scope.size_bytes for layer in profile.layers] == [None, None]


def test_another_model_is_refused(log, tmp_path):
    with pytest.raises(hwprof.ModelError, match="is it this run's model"):
        hwprof.load(log, model=saved(chain(["a", "b", "c"]), tmp_path))


def test_deeploys_fused_layers_get_their_counts(cli, samples):
    log = samples / "deeploy/mmn_notile_untiled.log"
    (model,) = (samples / "models/deeploy").glob("miniMobileNet/network.onnx")
    rows = list(csv.DictReader(io.StringIO(cli("report", log, "--model", model, "--format=csv").stdout)))
    assert all(
        int(row["operations"]) > 0 for row in rows if row["name"][-1].isdigit() and "CONV" in row["name"]
    )
    assert any(row["operations"] for row in rows)
