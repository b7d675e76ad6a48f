import shlex

import pytest

from support.deeploy_tree import Tree


@pytest.fixture(scope="module")
def tree(deeploy_checkout, tmp_path_factory):
    """Deeploy's development tree, mirrored."""
    return Tree.devel(deeploy_checkout, tmp_path_factory.mktemp("deeploy"))


@pytest.fixture
def simulate(tree, sim_command, tmp_path):
    """Generate, with probes unless `probes` is None, and run. Return the log.

    `edit` rewrites Network.c, `variables` go to the simulator's command, and `right` expects right outputs.
    """

    def run(
        model, *flags, probes=("--scopes=all",), cores=8, chip="siracusa", edit=None, right=True, **variables
    ):
        folder = tmp_path / f"build{len(list(tmp_path.iterdir()))}"
        platform = {"siracusa": "Siracusa", "pulp": "PULPOpen"}[chip]
        record = [] if probes is None else ["hwprof", "record", "-t", chip, "--generate-only", *probes, "--"]
        tree.succeed(*record, *tree.generator(model, folder, *flags, platform=platform))
        if edit:
            (folder / "Network.c").write_text(edit((folder / "Network.c").read_text()))
        log, command = folder / "run.log", [*shlex.split(sim_command), folder]
        variables |= {"CHIP": chip, "NUM_CORES": str(cores)}
        if right:
            log.write_text(tree.succeed(*command, **variables))
            assert "Errors: 0 out of" in log.read_text(), log.read_text()[-500:]
        else:  # it may never end
            tree.run(
                "hwprof", "record", "-t", chip, "--timeout=30", "--log", log, "--", *command, **variables
            )
        return log

    return run
