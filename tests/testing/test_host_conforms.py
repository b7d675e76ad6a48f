"""The host target passes the conformance suite. The cluster targets do so in tests/emulated."""

import subprocess

import pytest

from hwprof.testing import Conformance
from support.recorder import WARNINGS, compiler


class TestHost(Conformance):
    target = "host"
    iterations = 20_000

    def run(self, sources):
        program = sources[0].with_suffix("")
        subprocess.run([compiler("cc"), "-std=c99", "-O2", *WARNINGS, *sources, "-o", program], check=True)
        return subprocess.check_output([program])

    def test_a_sampler_that_always_gives_one_address_fails(self, monkeypatch):
        if not self._port.sampler:
            pytest.skip("the port has no sampler")
        run = self.run

        def run_broken(sources):
            header = sources[0].with_name("hwprof.h")
            right = "((const uintptr_t *)context)[HWPROF_HOST_PC]"
            header.write_text(header.read_text().replace(right, "4096u + !context"))
            return run(sources)

        monkeypatch.setattr(self, "run", run_broken)
        with pytest.raises(pytest.fail.Exception, match="0 of the samples in 'first' lie in its loop"):
            self.test_sampler()
