"""The Cortex-M example, installed as an outsider's package would be, on QEMU."""

import csv
import io
import os
import re
import site
import subprocess
import sys
import venv
from pathlib import Path

import attrs
import onnx
import pytest

import hwprof
from support.deeploy import Deeploy
from support.recorder import compiler

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "hwprof-cortexm"
QEMU = EXAMPLE / "qemu"


@attrs.frozen
class Environment:
    folder: Path

    @property
    def packages(self):
        return next(self.folder.glob("lib/*/site-packages"))

    def python(self, *arguments, cwd=None, status=0):
        command = [self.folder / "bin" / "python", *arguments]
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    def hwprof(self, *arguments, **keywords):
        return self.python("-m", "hwprof", *arguments, **keywords)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the example. It borrows the other packages, so it needs no registry."""
    pytest.importorskip("hatchling")
    environment = Environment(tmp_path_factory.mktemp("environment"))
    venv.create(environment.folder, symlinks=True)
    borrowed = "".join(f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
    (environment.packages / "borrowed.pth").write_text(borrowed)
    assert "cortexm" not in environment.hwprof("targets")
    environment.python("-m", "pip", "install", "--no-index", "--no-build-isolation", EXAMPLE)
    return environment


@pytest.fixture
def qemu():
    compiler("arm-none-eabi-gcc")
    compiler("qemu-system-arm")
    return QEMU / "run"


@pytest.fixture
def marked(installed, qemu, tmp_path):
    """Run C with a region `work` on QEMU, and return the profile and the rest of the output."""

    def run(body, target="cortexm"):
        installed.hwprof("instrument", "-t", target, "--regions", "work", "-o", tmp_path)
        (tmp_path / "main.c").write_text(
            '#include "hwprof.h"\n#define SYSTICK ((volatile uint32_t *)0xe000e010u)\n'
            "#define SPIN(count) { uint32_t left = count; "
            '__asm__ __volatile__("1: subs %0, #1; bne 1b" : "+l"(left) : : "cc"); }\n'
            f"int main(void) {{ {body} return 0; }}\n"
        )
        flags = ["-Wall", "-Wextra", "-Werror"]
        output = subprocess.check_output([qemu, *flags, *tmp_path.glob("*.c")], text=True, timeout=60)
        (tmp_path / "run.log").write_text(output)
        return hwprof.load(tmp_path / "run.log"), output

    return run


def test_it_is_under_150_lines():
    sources = [path for pattern in ("*.py", "*.c", "run") for path in EXAMPLE.rglob(pattern)]
    assert 0 < sum(len(path.read_text().splitlines()) for path in sources) < 150


def test_it_is_found_by_its_entry_point(installed):
    names = [line.split()[0] for line in installed.hwprof("targets").splitlines()]
    assert {"cortexm", "cortexm-dwt", "host"} <= set(names)


def test_it_passes_the_conformance_suite(installed, qemu, tmp_path):
    arguments = ["-c", os.devnull, "-p", "no:cacheprovider", "--basetemp", tmp_path / "runs"]
    summary = installed.python("-m", "pytest", *arguments, EXAMPLE / "test_conformance.py", cwd=tmp_path)
    assert re.search(r"= \d\d passed in ", summary)


def test_it_profiles_the_example_model(installed, qemu, tmp_path):
    pytest.importorskip("emx_onnx_cgen")
    model, build = tmp_path / "model.onnx", tmp_path / "build"
    subprocess.run([sys.executable, EXAMPLE.parent / "keyword_spotting.py", model], check=True)
    installed.hwprof("instrument", model, "-t", "cortexm", "--generate", "-o", build)
    command = [qemu, f"-I{build}", QEMU / "main.c", *build.glob("*.c")]
    tree = installed.hwprof("record", "-t", "cortexm", "-o", "run.json", "--", *command, cwd=tmp_path)
    assert "pointwise1" in tree

    table = installed.hwprof("report", "run.json", "--format", "csv", cwd=tmp_path)
    cycles = {row["name"]: int(row["duration"]) for row in csv.DictReader(io.StringIO(table))}
    assert list(cycles) == [node.name for node in onnx.load(model).graph.node]
    # 125 positions of 32 by 32 products, against 32 by 9.
    assert cycles["pointwise1"] > 125 * 32 * 32
    assert cycles["pointwise1"] > 2 * cycles["depthwise1"] > 10 * cycles["depthwise1_relu"]
    profile = hwprof.load(tmp_path / "run.json", strict=True)
    assert sum(cycles.values()) == pytest.approx(profile.duration, rel=0.001)


def test_systick_gives_the_true_time_across_its_wraps(marked):
    profile, _ = marked(
        "for (int i = 0; i < 4; i++) { HWPROF_BEGIN(work); SPIN(6000000); HWPROF_END(work); }"
    )
    (work,) = profile.layers
    assert work.runs == 4
    assert [work.minimum, work.maximum] == pytest.approx([6_000_000 * 2 * 0.8] * 2, abs=100)
    assert any("24 bits" in note.text for note in profile.notes)


def test_an_operating_systems_tick_is_left_alone_and_not_trusted(marked):
    profile, output = marked(
        "SYSTICK[1] = 24999; SYSTICK[0] = 5; HWPROF_BEGIN(work); SPIN(100000); HWPROF_END(work);"
        'printf("reload %lu\\n", SYSTICK[1]);'
    )
    assert "reload 24999" in output
    assert (profile.complete, profile.layers[0].duration) == (False, None)


def test_without_a_cycle_counter_the_dwt_target_reports_no_time(marked):
    profile, _ = marked("HWPROF_BEGIN(work); SPIN(1000); HWPROF_END(work);", target="cortexm-dwt")
    assert (profile.complete, profile.layers[0].duration) == (False, None)


@pytest.mark.parametrize("version", [Deeploy.wheel, Deeploy.devel])
def test_deeploy_gets_probes_on_every_layer(installed, qemu, version, tmp_path):
    deeploy = version()
    path = os.pathsep.join([deeploy.env["PYTHONPATH"], str(installed.packages)])
    deeploy = attrs.evolve(deeploy, env={**deeploy.env, "PYTHONPATH": path})
    deeploy.generate(tmp_path, {"target": "cortexm"}, platform="cortexm")
    # These layers are inline loops, which need nothing from the libraries' headers.
    macros = "#define deeploy_malloc malloc\n#define deeploy_free free\n"
    macros += "".join(f"#define {prefix}SINGLE_CORE\n" for prefix in ("", "BEGIN_", "END_"))
    for header in re.findall(r'#include "(.+)"', (tmp_path / "Network.h").read_text()):
        (tmp_path / header).write_text(macros)
    (tmp_path / "main.c").write_text(
        '#include "Network.h"\nint main(void) { InitNetwork(); RunNetwork(); return 0; }\n'
    )
    installed.hwprof("record", "-t", "cortexm", "--", qemu, *tmp_path.glob("*.c"), cwd=tmp_path)
    first, reshape, second = hwprof.load(tmp_path / "hwprof.log", strict=True).layers
    sources = [layer.scope.sources for layer in (first, reshape, second)]
    assert sources == [("/block.0/Add",), ("flatten",), ("/block.1/Add",)]
    assert min(first.duration, second.duration) > 1024 > reshape.duration > 0
