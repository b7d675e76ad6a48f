import pytest

from support.deeploy import Deeploy


@pytest.fixture(params=["wheel", "devel"])
def deeploy(request):
    """Each supported Deeploy in turn."""
    return getattr(Deeploy, request.param)()


@pytest.fixture
def script(deeploy, tmp_path):
    """Run Python beside Deeploy, with the driver's names and `labelled(deployer, **options)` at hand."""
    preamble = (
        "import hwprof, re\n"
        "from support import labels\n"
        "from support.deeploy_driver import *\n"
        "def labelled(deployer, **options):\n"
        "    registry = hwprof.make_registry(labels=labels)\n"
        "    probes = hwprof.instrument(deployer.graph, 'labels', registry=registry, **options)\n"
        "    probes.attach(deployer)\n"
        "    return probes\n"
        "def refusal(action):\n"
        "    try:\n"
        "        action()\n"
        "    except hwprof.HwprofError as error:\n"
        "        return str(error)\n"
        "    raise AssertionError('it was accepted')\n"
        "if True:"
    )
    return lambda indented: deeploy.run("-c", preamble + indented, cwd=tmp_path)
