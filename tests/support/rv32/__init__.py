"""An emulated RV32 cluster, and cross-compiling for it."""

import subprocess
from pathlib import Path

import attrs
import pytest

from support.recorder import WARNINGS, compiler

HERE = Path(__file__).parent
_DEFINES = {"pulpopen": "CONFIG_BOARD_VERSION_PULP", "siracusa": "CONFIG_SIRACUSA", "gap9": "__GAP9__"}
_COMPILERS = {
    "gcc": ["riscv64-unknown-elf-gcc", "-march=rv32im_zicsr"],
    "clang": ["clang", "--target=riscv32-unknown-elf", "-march=rv32im", "-fuse-ld=lld"],
}
_FLAGS = [
    "-mabi=ilp32",
    "-mno-relax",
    "-O2",
    "-std=gnu99",
    "-ffreestanding",
    "-nostdlib",
    "-Wl,-Ttext=0x1c000000",
]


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

    def build(self, sources, warnings=WARNINGS):
        """Return the compiler's result. The program is beside the first source."""
        name, *flags = _COMPILERS[self.compiler]
        if self.compiler == "clang":
            compiler("ld.lld")
        defines = [f"-D{_DEFINES[self.target]}", f"-DNUM_CORES={self.workers}", f"-I{HERE / 'include'}"]
        output = ["-o", sources[0].with_suffix(".elf")]
        command = [compiler(name), *flags, *_FLAGS, *warnings, *defines, *sources, HERE / "sdk.c", *output]
        return subprocess.run(command, capture_output=True, text=True)

    def run(self, sources, warnings=WARNINGS):
        """Build and run a program, and return what it printed."""
        pytest.importorskip("unicorn")
        from support.rv32.cluster import Cluster

        built = self.build(sources, warnings)
        assert built.returncode == 0, built.stderr
        return Cluster(self).run(sources[0].with_suffix(".elf"))
