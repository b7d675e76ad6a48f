import subprocess
import sys

import onnx

from support.onnx_models import EXAMPLE


def test_it_writes_the_same_small_valid_model_each_time(tmp_path):
    paths = [tmp_path / "new folder" / name for name in ("a.onnx", "b.onnx")]
    for path in paths:
        subprocess.run([sys.executable, EXAMPLE, path], check=True)
    onnx.checker.check_model(paths[0], full_check=True)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert paths[0].stat().st_size < 64_000
