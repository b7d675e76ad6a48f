"""Windows and macOS, as far as Linux can pass for them: without the modules and calls that they lack."""

import subprocess
import sys
from pathlib import Path

LOG = Path(__file__).parents[1] / "fixtures/v1/kws_all_scopes.log"

#: Libraries choose their code by `sys.platform`, so they are loaded first, as what they are.
WINDOWS = """
import importlib, os, pkgutil, signal, sys
import click, psutil, subprocess, selectors, socket, serial, rich.console
for name in ("fcntl", "termios", "tty", "pty", "resource", "pwd", "grp"):
    sys.modules[name] = None
for owner, names in ((os, "getsid setsid killpg fork getuid"), (signal, "SIGHUP SIGKILL SIGPIPE SIGALRM")):
    for name in names.split():
        delattr(owner, name)

import hwprof
from hwprof.cli import COMMANDS, main
assert not hwprof.make_registry().problems
for name in COMMANDS:
    assert main([name, "--help"]) == 0
log = sys.argv[1]
assert hwprof.load(log).layers
assert main(["report", log]) == main(["diff", log, log]) == 0
assert hwprof.instrument(None, "host", regions="step").write("probes")
for words in ("record -t host", "sweep --param=a=1 -o out", "tune -t host -o out"):
    assert main([*words.split(), "--", "echo", "{a}"]) == 2
assert not os.path.exists("out")
"""


def test_reading_works_without_posix_and_running_says_what_it_needs(tmp_path):
    done = subprocess.run([sys.executable, "-c", WINDOWS, LOG], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("needs Linux") == 3
