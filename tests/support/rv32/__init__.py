"""An emulated RV32 cluster, and cross-compiling for it."""

import functools
import subprocess
import tempfile
from pathlib import Path

import attrs
import pytest

from support.recorder import WARNINGS, compiler

HERE = Path(__file__).parent
_DEFINES = {"pulpopen": "CONFIG_BOARD_VERSION_PULP", "siracusa": "CONFIG_SIRACUSA", "gap9": "__GAP9__"}
_COMPILERS = {
    "gcc": ["riscv64-unknown-elf-gcc", "-march=rv32im_zicsr"],
    "clang": ["clang", "--target=riscv32-unknown-elf", "-march=rv32im"],
}
_LINKERS = {"ld": "riscv64-unknown-elf-ld", "lld": "ld.lld"}
_FLAGS = ["-mabi=ilp32", "-mno-relax", "-std=gnu99", "-ffreestanding", f"-I{HERE / 'include'}", "-c"]


@functools.cache
def _sdk(*command):
    """Return the bytes of the SDK's object file."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, "-O2", HERE / "sdk.c"], cwd=folder, check=True)
        return Path(folder, "sdk.o").read_bytes()


@attrs.frozen
class Board:
    """A chip, and how programs are built for it. Only GAP9 has a controller."""

    target: str = "siracusa"
    compiler: str = "gcc"
    workers: int = 8
    #: As on silicon: every event's address reads one counter, which any selected event advances.
    one_counter: bool = False
    #: The value of the timers and the event counters at reset.
    preset: int = 0
    optimisation: str = "-O2"
    #: By default, the one that comes with the compiler.
    linker: str = attrs.Factory(lambda self: {"gcc": "ld", "clang": "lld"}[self.compiler], takes_self=True)
    #: Where L2's data ends, modulo 8.
    l2_end: int = 0
    #: How many workers the cluster task has stacks for.
    task_cores: int = attrs.Factory(lambda self: self.workers, takes_self=True)

    def build(self, sources, warnings=WARNINGS):
        """Return the result of the last step that ran. The program is beside the first source."""
        name, *flags = _COMPILERS[self.compiler]
        command = [compiler(name), *flags, *_FLAGS, f"-D{_DEFINES[self.target]}"]
        folder = sources[0].parent
        (folder / "sdk.o").write_bytes(_sdk(*command, f"-DTASK_CORES={self.task_cores}"))
        command += [self.optimisation, f"-DNUM_CORES={self.workers}", *warnings, *sources]
        compiled = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        return compiled if compiled.returncode else self.link(sources)

    def link(self, sources):
        """Link what `build` compiled, which need not have been for this linker or this end of L2."""
        command = [compiler(_LINKERS[self.linker]), "-melf32lriscv", f"--defsym=L2_END={self.l2_end}"]
        objects = [f"{source.stem}.o" for source in sources]
        command += ["-T", HERE / "link.ld", *objects, "sdk.o", "-o", sources[0].with_suffix(".elf")]
        return subprocess.run(command, cwd=sources[0].parent, capture_output=True, text=True)

    def execute(self, sources):
        """Run the linked program, and return what it printed."""
        pytest.importorskip("unicorn")
        from support.rv32.cluster import Cluster

        return Cluster(self).run(sources[0].with_suffix(".elf"))

    def run(self, sources, warnings=WARNINGS):
        """Build and run a program, and return what it printed."""
        built = self.build(sources, warnings)
        assert built.returncode == 0, built.stderr
        return self.execute(sources)
