import numpy as np
import pytest

from support.power import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, np.random.default_rng(1))
