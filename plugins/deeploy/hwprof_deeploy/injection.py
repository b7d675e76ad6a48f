"""Making the Deeploy that a command runs, in any child interpreter, add probes or follow a tuning."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import attrs

from hwprof import Generation, Injection, OptionError, Options, Steering, from_json, to_json
from hwprof_deeploy import startup

#: Deeploy's runners use argparse, which also takes any unambiguous start of a flag.
_SKIPGEN = re.compile(r"(?:^|\s)--skipg(?:en?)?(?![\w-])")

#: The runners give it to the C compiler alone, so the deployer cannot tell.
_CORES = re.compile(r"(?:^|\s)--cores[= ](\d+)")


@attrs.frozen
class _Request(Injection):
    """A request, and what the command's interpreters have made of it so far."""

    _folder: Path

    def environment(self, base: Mapping[str, str]) -> dict[str, str]:
        """Return `base` with the request added."""
        path = filter(None, (str(self._folder), base.get("PYTHONPATH")))
        return {**base, "PYTHONPATH": os.pathsep.join(path)}

    @property
    def imported(self) -> bool:
        """Whether any interpreter imported Deeploy."""
        return any(self._folder.glob("*" + startup.IMPORTED))

    @property
    def generated(self) -> int:
        """How many networks were generated with probes."""
        return len(list(self._folder.glob("*" + startup.GENERATED)))

    @property
    def plans(self) -> list[Path]:
        """The plan of each, in order."""
        return sorted(self._folder.glob(f"*{startup.PLAN}/*.json"))

    @property
    def generations(self) -> list[Generation]:
        """What each steered deployer reported last."""
        paths = sorted(self._folder.glob("*" + startup.STEERED))
        return [from_json(json.loads(path.read_bytes()), Generation, path.name) for path in paths]

    def check(self) -> None:
        """Raise the errors that stopped a deployer."""
        if errors := {path.read_text("utf-8") for path in self._folder.glob("*" + startup.FAILED)}:
            raise OptionError("; ".join(sorted(errors)))

    def why_none(self) -> str:
        if self.imported:
            return "Deeploy was imported but generated no network, as happens with --skipgen"
        return (
            "the command ran no Deeploy that hwprof could reach (a container, `python -I` or a replaced "
            "PYTHONPATH hides it)"
        )


def inject(command: Sequence[str], target: str, options: Options) -> AbstractContextManager[Injection]:
    """Prepare the request for probes in one run of `command`."""
    return _request(command, {"target": target, "options": to_json(options)}, "no probes would be generated")


def steer(command: Sequence[str], steering: Steering) -> AbstractContextManager[Injection]:
    """Prepare the request that one run of `command` follows `steering`."""
    cores = _CORES.findall(" ".join(command))
    request = {"steering": to_json(steering), "cores": int(cores[-1]) if cores else None}
    return _request(command, request, "no tiles would be chosen")


@contextlib.contextmanager
def _request(command: Sequence[str], request: Mapping[str, Any], if_skipped: str) -> Iterator[Injection]:
    if any(map(_SKIPGEN.search, command)):
        raise OptionError(f"--skipgen reuses old code, so {if_skipped}; leave it out")
    with tempfile.TemporaryDirectory(prefix="hwprof-") as name:
        folder = Path(name).absolute()
        shutil.copyfile(startup.__file__, folder / "sitecustomize.py")
        (folder / startup.REQUEST).write_text(json.dumps(request), "utf-8")
        yield _Request(folder)
