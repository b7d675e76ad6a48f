"""`record --trace`, around a stand-in for GVSoC's launcher."""

import sys

import pytest

import hwprof

#: Like GVSoC, it opens the file of each --trace whose pattern matches one of its cores.
GAPY = """import re, sys
from pathlib import Path
for flag in sys.argv:
    if found := re.fullmatch("--trace=(.*?):(.*)", flag):
        if re.search(found[1], "/chip/cluster/pe0/insn"):
            Path(found[2]).write_bytes(Path({trace!r}).read_bytes())
print(Path({log!r}).read_text())
"""


@pytest.fixture
def record(cli, simulated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gapy").write_text(GAPY.format(trace=str(simulated.trace), log=str(simulated.log)))
    (tmp_path / "net.elf").write_bytes(simulated.elf.read_bytes())
    gvsoc = f"{sys.executable} gapy --binary net.elf image run"

    def run(script, *flags):
        command = script.format(gvsoc=gvsoc, log=simulated.log)
        return cli("record", "-t", "siracusa", "-o", "run.json", "--trace", *flags, "--", "sh", "-c", command)

    return run


@pytest.mark.parametrize("flags", [(), ("all",)])
def test_functions_are_saved_even_if_the_script_deletes_the_program(record, flags):
    result = record("{gvsoc}; rm net.elf", *flags)
    assert (result.status, "descend" in result.stdout) == (0, True)
    assert {time.core for time in hwprof.load("run.json").functions} == {0}


@pytest.mark.parametrize(
    ("script", "flags", "cause"),
    [
        ("cat {log}", (), "started no GVSoC"),
        ("{gvsoc}; {gvsoc}", (), "2 times"),
        ("{gvsoc}", ("5",), "no core 5"),
    ],
)
def test_the_layers_are_kept_when_there_are_no_functions(record, script, flags, cause):
    result = record(script, *flags)
    assert (result.status, cause in " ".join(result.stderr.split())) == (1, True)
    assert hwprof.load("run.json").layers
