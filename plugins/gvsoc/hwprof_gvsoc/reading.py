"""Reading traces from files and pipes."""

import contextlib
import glob
import os
import re
import selectors
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO

from hwprof import LogError, StrPath
from hwprof_gvsoc.trace import BLOCK_BYTES, Source, Trace

_CORE_IN_NAME = re.compile(r"(?:pe|core)[_-]?(\d{1,4})(?!\d)", re.IGNORECASE)
#: What Linux grants a pipe without privileges.
_PIPE_BYTES = 1 << 20
#: GVSoC writes 4 KiB at a time. Waking for each write costs more than parsing it.
_GATHER_S, _POLL_S = 0.004, 0.05


def read_trace(given: StrPath) -> Trace:
    """Read a file, a pipe, standard input for `-`, or all that match a pattern."""
    name = os.fspath(given)
    paths = [] if name == "-" else [name] if os.path.exists(name) else sorted(glob.glob(name)) or [name]
    sources = {path: Source(path, _core_of(path)) for path in paths} or {"-": Source("<stdin>")}
    pipes = {path: source for path, source in sources.items() if path != "-" and Path(path).is_fifo()}
    try:
        for path, source in sources.items():
            if path == "-":
                _read_file(sys.stdin.buffer, source)
            elif path not in pipes:
                with open(path, "rb") as file:
                    _read_file(file, source)
        if pipes:
            read_pipes(pipes)
    except OSError as error:
        raise LogError(f"cannot read {error.filename or name}: {error.strerror}") from error
    for source in sources.values():
        if not source.streams and not any(other.streams for other in sources.values()):
            raise source.refusal()
    return Trace("<stdin>" if name == "-" else name, list(sources.values()))


def read_pipes(pipes: Mapping[str, Source], ended: Callable[[], bool] = lambda: False) -> None:
    """Read pipes side by side, until all are closed, or they are empty and their writer has `ended`.

    After an error they are still drained, so that the simulation finishes.
    """
    failure = None
    with selectors.DefaultSelector() as selector, contextlib.ExitStack() as stack:
        for path, source in pipes.items():
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            stack.callback(os.close, descriptor)
            selector.register(descriptor, selectors.EVENT_READ, source)
        roomy: dict[int, bool] = {}
        while selector.get_map():
            last, ready = ended(), selector.select(_POLL_S)
            if last and not ready:
                break
            most = 0
            for key, _ in ready:
                if key.fd not in roomy:
                    roomy[key.fd] = _enlarge(key.fd)
                if not (data := os.read(key.fd, _PIPE_BYTES)):
                    selector.unregister(key.fd)
                most = max(most, len(data))
                try:
                    if failure is None:
                        key.data.feed(data)
                except LogError as error:
                    failure = error
            if most < _PIPE_BYTES // 2 and all(roomy.values()):
                time.sleep(_GATHER_S)
    if failure:
        raise failure
    for source in pipes.values():
        source.finish()


def _enlarge(pipe: int) -> bool:
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            return fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES) >= _PIPE_BYTES
    return False


def _read_file(file: BinaryIO, source: Source) -> None:
    while data := file.read(BLOCK_BYTES):
        source.feed(data)
    source.finish()


def _core_of(path: str) -> int | None:
    numbers = _CORE_IN_NAME.findall(Path(path).name)
    return int(numbers[-1]) if numbers else None
