"""Making the Deeploy that a command runs, in any of its child interpreters, generate probes."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from hwprof import Injection, OptionError, Options, to_json
from hwprof_deeploy import startup

#: Deeploy's runners use argparse, which also takes any unambiguous start of a flag.
_SKIPGEN = re.compile(r"(?:^|\s)--skipg(?:en?)?(?![\w-])")


@attrs.frozen
class _Request(Injection):
    """A request for probes, and what the command's interpreters have made of it so far."""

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


@contextlib.contextmanager
def inject(command: Sequence[str], target: str, options: Options) -> Iterator[Injection]:
    """Prepare the request for one run of `command`."""
    if any(map(_SKIPGEN.search, command)):
        raise OptionError("--skipgen reuses old code, so no probes would be generated; leave it out")
    with tempfile.TemporaryDirectory(prefix="hwprof-") as name:
        folder = Path(name).absolute()
        shutil.copyfile(startup.__file__, folder / "sitecustomize.py")
        request = {"target": target, "options": to_json(options)}
        (folder / startup.REQUEST).write_text(json.dumps(request), "utf-8")
        yield _Request(folder)
