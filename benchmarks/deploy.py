"""A user's script for `hwprof tune`: generate with Deeploy's testMVP.py, then build and simulate.

    python benchmarks/deploy.py MODEL_FOLDER PLATFORM [FLAGS OF testMVP.py]

It reads DEEPLOY_CHECKOUT, HWPROF_DEEPLOY_PYTHON and HWPROF_SIM_COMMAND.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path


def main(model: str, platform: str, *flags: str) -> int:
    """Print the target's output, and return the status of the first step that fails."""
    checkout = Path(os.environ["DEEPLOY_CHECKOUT"]).resolve()
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(checkout)]))
    env = {**os.environ, "PYTHONPATH": path, "CHIP": platform.partition("_")[0].lower()}
    with tempfile.TemporaryDirectory() as folder:
        generator = [os.environ["HWPROF_DEEPLOY_PYTHON"], str(checkout / "DeeployTest/testMVP.py")]
        generator += ["-t", os.path.abspath(model), "-d", folder, "-p", platform, *flags]
        simulator = [*shlex.split(os.environ["HWPROF_SIM_COMMAND"]), folder]
        return subprocess.call(generator, cwd=folder, env=env) or subprocess.call(simulator, env=env)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
