import os

import numpy as np
import pytest
from networks import CONDITIONAL, GAUSSIAN, shaken

import leftinv


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """The tests leave the user's own cache alone, unless LEFTINV_CACHE names it."""
    os.environ.setdefault("LEFTINV_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def gaussian():
    return leftinv.Model(GAUSSIAN)


@pytest.fixture
def flow():
    return shaken(leftinv.Model(CONDITIONAL, seed=1))
