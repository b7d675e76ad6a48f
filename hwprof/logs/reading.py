"""From a file or a pipe to clean text."""

import json
import os
import re
import sys
from typing import Any, BinaryIO

from hwprof.model import Log
from hwprof.model.errors import LogError
from hwprof.model.files import SIZE_LIMIT, StrPath

#: About a hundred million events of a native log.

# ECMA-48's control sequences, window titles and links, and the character set that `tput sgr0` selects.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\r\n]*(?:\a|\x1b\\)|\(B)")
# A terminal adds a CR to the target's CRLF, and some firmware prints LF CR.
_LINE_END = re.compile(r"\r{1,2}\n\r?|\n\r|\r")
_HARMLESS_STRAY = re.compile(r"\ufffd(?<![\d\ufffd\x1f]\ufffd)\ufffd*(?![\d\ufffd])")
_UTF16 = re.compile(r"(?:[ -~]\0){12}")
_OUR_JSON = re.compile(r'"format"\s*:\s*"hwprof-(profile|plan|report)"')


def read_log(path: StrPath, *, target: str | None = None) -> Log:
    """Read a file, or standard input for `-`."""
    name = "<stdin>" if path == "-" else os.fspath(path)
    try:
        if path == "-":
            return to_log(_read(sys.stdin.buffer, name), name, target=target)
        with open(path, "rb") as stream:
            if os.fstat(stream.fileno()).st_size > SIZE_LIMIT:
                raise _too_large(name)
            return to_log(_read(stream, name), name, target=target)
    except OSError as error:
        raise LogError(f"cannot read {name}: {error.strerror}") from error


def to_log(data: bytes, name: str = "<log>", *, target: str | None = None) -> Log:
    """Decode captured output. A stray byte beside a digit may have been one, so it stays, as U+FFFD."""
    text = data.decode("utf-8-sig", errors="replace").replace("\xa0", " ")  # as pasted from a web page
    text = _HARMLESS_STRAY.sub("", _TERMINAL_CODE.sub("", text))
    return Log(_LINE_END.sub("\n", text) if "\r" in text else text, name, target)


def has_utf16(log: Log) -> bool:
    """Whether the file holds UTF-16 text, as Windows PowerShell's `>` writes and its `>>` appends."""
    return "\0" in log.text and bool(_UTF16.search(log.text))


def why_unreadable(log: Log) -> str | None:
    """Name what is wrong with the file itself, once no parser has recognised it."""
    if not log.text.strip():
        return "the file is empty"
    if has_utf16(log):
        return "it is UTF-16 text, which is not supported; save it as UTF-8"
    if log.text.startswith(("\x1f\ufffd", "PK\x03\x04")):
        return "it is compressed; unpack it first"
    return None


def saved_json(log: Log) -> dict[str, Any] | None:
    """Return the contents of one of hwprof's own JSON files, or None for any other text."""
    if not log.text[:4096].lstrip().startswith("{") or not _OUR_JSON.search(log.text):
        return None
    try:
        data: dict[str, Any] = json.loads(log.text)
    except (ValueError, RecursionError) as error:
        raise LogError(f"{log.name}: damaged or truncated JSON: {error}") from error
    return data


def _read(stream: BinaryIO, name: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 20):
        size += len(chunk)
        if size > SIZE_LIMIT:
            raise _too_large(name)
        chunks.append(chunk)
    return b"".join(chunks)


def _too_large(name: str) -> LogError:
    return LogError(
        f"{name} is larger than the limit of {SIZE_LIMIT >> 20} MiB; split it, or use summary mode"
    )
