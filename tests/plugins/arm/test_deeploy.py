"""Deeploy's Cortex-M back end on QEMU."""

import re

import pytest

import hwprof
from support.cortexm import run_on_qemu
from support.deeploy import Deeploy


@pytest.mark.parametrize("version", [Deeploy.wheel, Deeploy.devel])
def test_every_layer_gets_probes_and_they_add_up(version, tmp_path):
    version().generate(tmp_path, {"target": "cortexm"}, platform="cortexm")
    # These layers are inline loops, which need nothing from the libraries' headers.
    macros = "#define deeploy_malloc malloc\n#define deeploy_free free\n"
    macros += "".join(f"#define {prefix}SINGLE_CORE\n" for prefix in ("", "BEGIN_", "END_"))
    for header in re.findall(r'#include "(.+)"', (tmp_path / "Network.h").read_text()):
        (tmp_path / header).write_text(macros)
    (tmp_path / "main.c").write_text(
        '#include "Network.h"\nint main(void) { InitNetwork(); RunNetwork(); return 0; }\n'
    )
    (tmp_path / "run.log").write_text(run_on_qemu(tmp_path, *tmp_path.glob("*.c")))
    profile = hwprof.load(tmp_path / "run.log", strict=True)
    first, reshape, second = profile.layers
    assert [layer.scope.sources for layer in profile.layers] == [
        ("/block.0/Add",),
        ("flatten",),
        ("/block.1/Add",),
    ]
    assert min(first.duration, second.duration) > 1024 > reshape.duration > 0
    assert sum(layer.duration for layer in profile.layers) == pytest.approx(profile.duration, rel=0.05)
