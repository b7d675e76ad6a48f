"""Running programs through HWPROF_SIM_COMMAND."""

import os
import shlex
import subprocess
from pathlib import Path

#: A network without inputs or outputs, whose RunNetwork calls the `entry()` of a file program.h.
HARNESS = Path(__file__).with_name("harness")


def simulate(command, folder, chip):
    """Return the path of the log of a run that had no wrong output."""
    command = [*shlex.split(command), folder]
    done = subprocess.run(command, env=os.environ | {"CHIP": chip}, capture_output=True, text=True)
    assert "Errors: 0 out of" in done.stdout, (done.stdout + done.stderr)[-2000:]
    log = folder / "run.log"
    log.write_text(done.stdout)
    return log
