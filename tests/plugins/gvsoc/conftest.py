import pytest

from support.gvsoc import short_lines, simulate


@pytest.fixture(scope="package")
def simulated(tmp_path_factory):
    """Two runs, with buffers so small that the recorder prints in the middle of each."""
    folder = tmp_path_factory.mktemp("gvsoc")
    result = simulate(folder, l1_bytes=128, l2_bytes=256)
    result.trace = folder / "insn.txt"
    result.trace.write_text("".join(short_lines(result.steps)))
    return result


@pytest.fixture
def written(tmp_path):
    def write(lines, name="trace.txt"):
        (tmp_path / name).write_bytes("".join(lines).encode())
        return tmp_path / name

    return write
