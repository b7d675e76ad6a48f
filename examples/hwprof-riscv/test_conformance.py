import subprocess
from pathlib import Path

from hwprof.testing import Conformance


class TestRiscV(Conformance):
    target = "riscv"

    def run(self, sources):
        return subprocess.check_output([Path(__file__).parent / "qemu" / "run", *sources], timeout=60)
