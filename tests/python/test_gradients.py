"""What the torch module differentiates with, checked where torch is not installed."""

import numpy as np
import pytest
from networks import differences
from numpy.testing import assert_allclose

from leftinv.arrays import Rows
from leftinv.gradients import Function


@pytest.mark.parametrize("name", ["forward", "inverse", "from_noise", "log_det", "log_prob"])
def test_cotangents_are_pulled_back(flow, rng, name):
    width = 1 if name.startswith("log") else 2
    function, handle = Function(name, (2,), (width,)), flow._handle
    x, c, cotangents = (rng.normal(size=(300, size)) for size in (2, 3, width))
    parameters, buffers = np.split(handle.numbers, [handle.parameter_count])
    x[7], cotangents[7] = np.nan, 0

    def paired(x=x, c=c, parameters=parameters):
        moved = handle.with_numbers(np.r_[parameters, buffers])
        return np.nansum(cotangents * function.values(moved, Rows((), x, c)), axis=1)

    found = function.pull_back(handle, Rows((), x, c), cotangents, True)
    assert_allclose(found[0], differences(paired, x), atol=1e-6)
    assert_allclose(found[1], differences(lambda c: paired(c=c), c), atol=1e-6)
    assert_allclose(
        found[2], differences(lambda p: paired(parameters=p).sum(), parameters), atol=1e-5
    )
