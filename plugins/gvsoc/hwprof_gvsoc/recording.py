"""Tracing the GVSoC that a command starts. Each core writes into a pipe, so nothing reaches the disk."""

import contextlib
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import attrs

from hwprof import LogError, Tracing
from hwprof_gvsoc import startup
from hwprof_gvsoc.reading import read_pipes
from hwprof_gvsoc.trace import Source, Trace

#: The stamps come from the first core of a cluster, or from a ninth that controls the others.
MASTERS = (0, 8)
MOST_CORES = 32


@attrs.frozen
class _Request(Tracing):
    _folder: Path
    _trace: Trace
    _reader: Future[None]
    _ended: threading.Event

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        path = filter(None, (str(self._folder), base.get("PYTHONPATH")))
        return {**base, "PYTHONPATH": os.pathsep.join(path)}

    def inputs(self) -> dict[str, Any]:
        self._ended.set()
        self._reader.result()
        program, cores = self._program(), [stream.core for stream in self._trace.streams]
        if not cores:
            raise LogError("GVSoC traced no core of a cluster; it needs to be built with its debug models")
        if self._trace.only not in (None, *cores):
            raise LogError(f"the simulated cluster has no core {self._trace.only} that ran")
        return {"trace": self._trace, "elf": program}

    def _program(self) -> Path:
        runs = (self._folder / startup.STARTED).read_bytes()
        if not runs:
            raise LogError(
                "the command started no GVSoC that hwprof could reach (a container or a replaced PYTHONPATH "
                "hides it); write a trace yourself, and give it to `hwprof report --trace`"
            )
        if len(runs) > 1:
            raise LogError(f"the command started GVSoC {len(runs)} times, and --trace follows one simulation")
        for program in (self._folder / startup.PROGRAM).iterdir():
            return program
        raise LogError("GVSoC was started without a --binary to read, so the program's ELF file is not known")


@contextlib.contextmanager
def trace_command(core: int | None) -> Iterator[Tracing]:
    """Prepare the pipes for one core, or for all, and read them until the command has ended."""
    cores = range(MOST_CORES) if core is None else sorted({core, *MASTERS})
    with tempfile.TemporaryDirectory(prefix="hwprof-") as name, ThreadPoolExecutor(1) as pool:
        folder, ended = Path(name).absolute(), threading.Event()
        paths = {each: str(folder / f"pe{each}") for each in cores}
        pipes = {path: Source(f"the trace of core {each}", each) for each, path in paths.items()}
        for path in pipes:
            os.mkfifo(path)
        flags = ["--trace-format=short", *(f"--trace=/pe{each}/insn:{path}" for each, path in paths.items())]
        (folder / startup.FLAGS).write_text(json.dumps(flags), "utf-8")
        (folder / startup.STARTED).touch()
        (folder / startup.PROGRAM).mkdir()
        shutil.copyfile(startup.__file__, folder / "sitecustomize.py")
        trace = Trace("the trace", list(pipes.values()), only=core)
        try:
            yield _Request(folder, trace, pool.submit(read_pipes, pipes, ended.is_set), ended)
        finally:
            ended.set()
