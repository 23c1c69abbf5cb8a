import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from networks import MEAN
from numpy.testing import assert_allclose, assert_array_equal

import leftinv

ENDLESS = 2**31 - 1
SLOW = "Bijective<Repeat<2, Coupling<2, Affine, Mlp<700, 700>>, Reverse>>"


@contextmanager
def interrupted_once(condition):
    """Another thread presses Ctrl-C. It can see the condition only if the call lets it run."""
    is_over = threading.Event()

    def watch():
        while not is_over.is_set() and not condition():
            time.sleep(0.001)
        if not is_over.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    watcher = threading.Thread(target=watch)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            watcher.start()
            yield
    finally:
        is_over.set()
        watcher.join()
        signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("on_step", [None, lambda report: None])
def test_ctrl_c_ends_a_fit_and_keeps_its_progress(gaussian, rng, tmp_path, on_step):
    x, state = MEAN + rng.normal(size=(1000, 3)), tmp_path / "state"
    with interrupted_once(state.exists):
        gaussian.fit(x, steps=ENDLESS, checkpoint=state, on_step=on_step)
    assert_allclose(gaussian.forward([0, 0, 0]), MEAN, atol=0.2)
    assert_array_equal(gaussian.log_prob(x), leftinv.load(state).log_prob(x))
    assert gaussian.fit(x, steps=3).steps == 3


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_ends_a_fit_inside_a_long_step(tmp_path, threads):
    """Had the step ended, there would be a checkpoint."""
    model, state = leftinv.Model(SLOW), tmp_path / "state"
    main = threading.main_thread().ident

    def is_in_the_library():
        return sys._current_frames()[main].f_code.co_name == "run"

    with interrupted_once(is_in_the_library):
        model.fit(np.ones((10**6, 2)), batch=10**6, checkpoint=state, threads=threads)
    assert not state.exists()
    assert model.forward([1, 2]) == pytest.approx([1, 2])


@pytest.mark.parametrize("name", ["forward", "inverse", "log_det", "log_prob", "score", "sample"])
def test_ctrl_c_ends_an_evaluation_part_of_the_way(monkeypatch, name):
    model, rows, result = leftinv.Model(SLOW), 10**6, np.full(2 * 10**6, np.nan)
    with monkeypatch.context() as patch, interrupted_once(lambda: np.isfinite(result[0])):
        patch.setattr(
            "leftinv.model.new_array", lambda shape: result[: np.prod(shape)].reshape(shape)
        )
        getattr(model, name)(rows if name == "sample" else np.zeros((rows, 2)))
    assert np.isnan(result[rows - 1])
    assert_allclose(model.score([1, 2]), [-1, -2])


def test_threads_see_the_model_from_before_or_after_a_fit(flow, rng):
    x, c = rng.normal(size=(300, 2)), rng.normal(size=(300, 3))
    uses = [
        lambda: flow.log_prob(x, c),
        lambda: flow.score(x, c),
        lambda: flow.sample(300, context=c, seed=1),
        lambda: pickle.loads(pickle.dumps(flow)).inverse(x, c),
    ]
    states, seen, is_over = [[use().tobytes() for use in uses]], [], threading.Event()

    def read():
        while not is_over.is_set():
            seen.extend(use().tobytes() for use in uses)

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        try:
            while len(states) < 20 or (len(seen) < 200 and not readers[0].done()):
                flow.fit(x, context=c, steps=5, threads=1)
                states.append([use().tobytes() for use in uses])
        finally:
            is_over.set()
    assert [reader.result() for reader in readers] == [None] * 3
    assert set(seen) <= {answer for state in states for answer in state}


def test_two_fits_take_turns(flow, rng):
    x, alone = rng.normal(size=(300, 2)), pickle.loads(pickle.dumps(flow))

    def fit(model):
        model.fit(x, context=[0, 0, 0], steps=200, threads=1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fit, [flow, flow, flow]))
    for _ in range(3):
        fit(alone)
    assert_array_equal(flow.log_prob(x, [0, 0, 0]), alone.log_prob(x, [0, 0, 0]))


def test_a_change_from_inside_a_fit_is_refused(gaussian, rng):
    with pytest.raises(leftinv.Error, match="during it"):
        gaussian.fit(rng.normal(size=(9, 3)), on_step=lambda _: gaussian.set_blocks({}))
