"""What `hwprof report` loads. tests/reports covers what it prints."""

import subprocess
import sys
from pathlib import Path

LOG = Path(__file__).parents[1] / "fixtures" / "v1" / "kws_all_scopes.log"


def test_a_log_is_reported_without_importing_onnx():
    command = [sys.executable, "-X", "importtime", "-m", "hwprof", "report", LOG]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in packages
    assert "onnx" not in packages
