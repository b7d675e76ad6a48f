import pytest

from support.deeploy_tree import Tree


@pytest.fixture(scope="module")
def tree(deeploy_checkout, tmp_path_factory):
    """Deeploy's development tree, mirrored."""
    return Tree.devel(deeploy_checkout, tmp_path_factory.mktemp("deeploy"))
