import pytest

from hwprof import HwprofError
from hwprof_emx.toolchain import Toolchain, find_toolchain
from support.onnx_models import needs_cc

pytestmark = needs_cc


def test_cc_may_have_arguments_and_cflags_come_last(monkeypatch):
    monkeypatch.setenv("CC", "cc -g")
    monkeypatch.setenv("CFLAGS", "-O3 '-DA=b c'")
    assert find_toolchain().command == ("cc", "-g", "-std=c99", "-O2", "-O3", "-DA=b c")
    monkeypatch.setenv("CFLAGS", "'open")
    with pytest.raises(HwprofError, match="CFLAGS"):
        find_toolchain()


@pytest.mark.parametrize(("compiler", "cause"), [("cc", "model: bad.c:1.*broken"), ("true", "no program")])
def test_a_failed_build_gives_the_first_error(tmp_path, compiler, cause):
    (tmp_path / "bad.c").write_text("#error broken\n#error again\n")
    with pytest.raises(HwprofError, match=cause):
        Toolchain((compiler,)).build([tmp_path / "bad.c"], tmp_path / "program")
