"""Printing a report, for every command that ends with one."""

import os
import shutil
import sys
from collections.abc import Sequence

import attrs

from hwprof.model import Profile
from hwprof.model.errors import OptionError
from hwprof.model.files import StrPath, write_atomically
from hwprof.plugin.registry import Registry
from hwprof.reports import Report, View, render


def print_report(profile: Profile, registry: Registry) -> None:
    """Print the terminal report of `profile` on standard output, with its notes and findings."""
    emit(render(Report(profile, for_destination(View()), registry), "tree"))


def check_destination(path: str | None, others: Sequence[str | None]) -> str | None:
    """Return the file to write, or None for standard output. It may not be one of the command's `others`."""
    if path is None or path == "-":
        return None
    if any(other and os.path.realpath(other) == os.path.realpath(path) for other in others):
        raise OptionError(f"writing {path} would replace another file of this command; choose a new name")
    return path


def for_destination(view: View, path: StrPath | None = None) -> View:
    """Give `view` the terminal's width and colours; a pipe or a file gets 80 plain columns."""
    if path is not None or not sys.stdout.isatty():
        return view
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return attrs.evolve(view, width=shutil.get_terminal_size().columns, colour=colour)


def emit(text: str | bytes, path: StrPath | None = None) -> None:
    """Write `text` to `path`, or to standard output with escapes for what that cannot encode."""
    if path is not None:
        write_atomically(path, text)
    elif isinstance(text, bytes):
        sys.stdout.buffer.write(text)
    else:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
