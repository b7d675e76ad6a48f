import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

import hwprof
from support.foreign_logs import notes, read
from support.tool_logs import SAMPLES, times

PROFILE = SAMPLES["onnxruntime_profile.json"]

BRANCHING = """
import numpy, onnx.parser, onnxruntime
model = onnx.parser.parse_model('''<ir_version: 8, opset_import: ["" : 17]>
g (float[N] x, bool c) => (float[N] y) {
  a = Exp(x)
  y = If(c) <then_branch = t () => (float[N] p) { p = Sin(a) },
             else_branch = e () => (float[N] q) { q = Cos(a) }>
}''')
model.graph.node[0].name, model.graph.node[1].name = "first", "choice"
options = onnxruntime.SessionOptions()
options.enable_profiling, options.intra_op_num_threads = True, 1
session = onnxruntime.InferenceSession(model.SerializeToString(), options)
for size in (9000, 9001, 9002):
    session.run(None, {"x": numpy.ones(size, "f"), "c": numpy.array(size % 2 == 0)})
print(session.end_profiling())
"""


def events(*rows):
    return json.dumps(
        [
            {"cat": "Node", "tid": thread, "ts": start, "dur": took, "name": f"{name}_kernel_time"}
            if name
            else {"cat": "Session", "tid": thread, "ts": start, "dur": took, "name": "model_run"}
            for name, thread, start, took in rows
        ]
    )


@pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs onnxruntime")
def test_the_real_runtime_s_branches_count_once_whatever_the_shapes(tmp_path):
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-c", BRANCHING]
    name = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()
    profile, written = hwprof.load(tmp_path / name, strict=True), json.loads((tmp_path / name).read_text())
    for layer, node in zip(profile.layers, ("first", "choice"), strict=True):
        durations = sorted(event["dur"] * 1000 for event in written if event["name"] == f"{node}_kernel_time")
        assert [layer.name, layer.minimum, layer.duration, layer.maximum] == [node, *durations]


def test_nodes_on_several_threads_run_side_by_side():
    profile = read(events(("a", 2, 10, 50), ("b", 3, 5, 70), ("", 1, 0, 80)))
    assert (times(profile), profile.duration) == ([("a", 50000), ("b", 70000)], 80000)
    assert (notes(profile, "warning"), profile.complete) == ("", True)


def test_runs_on_several_threads_stay_apart():
    profile = read(events(("a", 1, 10, 50), ("a", 2, 12, 60), ("", 1, 0, 61), ("", 2, 2, 71)))
    assert [(layer.minimum, layer.maximum) for layer in profile.layers] == [(50000, 60000)]


def test_a_file_that_an_editor_formatted():
    assert times(read(json.dumps(json.loads(PROFILE), indent=2, sort_keys=True))) == times(read(PROFILE))


def test_a_cut_file_keeps_its_nodes_and_has_no_total():
    profile = read(PROFILE[: PROFILE.index("pool_kernel")])
    assert (len(profile.layers), profile.duration, profile.complete) == (3, None, False)


def test_a_time_that_overlaps_the_next_node_is_lost():
    assert "overlaps" in notes(read(PROFILE.replace(":412", ":912")), "loss")
