"""The host target passes the conformance suite. The cluster targets do so in tests/emulated."""

import subprocess

from hwprof.testing import Conformance
from support.recorder import WARNINGS, compiler


class TestHost(Conformance):
    target = "host"
    iterations = 20_000

    def run(self, sources):
        program = sources[0].with_suffix("")
        subprocess.run([compiler("cc"), "-std=c99", "-O2", *WARNINGS, *sources, "-o", program], check=True)
        return subprocess.check_output([program])
