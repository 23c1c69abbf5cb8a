import copy

import numpy as np
import pytest
from networks import CONDITIONAL, DEVIATION, GAUSSIAN, MEAN, normal_log_density
from numpy.testing import assert_allclose, assert_array_equal

import leftinv

WHOLE = {"steps": 300, "batch": 10_000, "learning_rate": 0.05}


def moments(gaussian):
    mean = gaussian.forward(np.zeros(3))
    return mean, gaussian.forward(np.ones(3)) - mean


def weighted_moments(x, weights):
    mean = weights @ x / weights.sum()
    return mean, np.sqrt(weights @ (x - mean) ** 2 / weights.sum())


def test_the_default_precision_resolves_time_stamps(gaussian, rng):
    x = 1.7e9 + 10 * rng.normal(size=(1000, 3))
    report = gaussian.fit(x, **WHOLE)
    best = normal_log_density(x, x.mean(0), x.std(0))
    assert_allclose(gaussian.log_prob(x), best, atol=1e-2)
    assert report.steps == len(report.losses) == 300
    assert report.losses[-1] == pytest.approx(-best.mean(), abs=1e-4)

    single = leftinv.Model(GAUSSIAN, dtype="float32")
    with pytest.raises(leftinv.Error, match="use double"):
        single.fit(x)
    with pytest.raises(leftinv.Error, match="use double"):
        single.set_blocks({name: gaussian.block(name) for name in gaussian.block_names()})


@pytest.mark.parametrize(("kind", "least"), [("weights", 0), ("signed_weights", -0.3)])
def test_weights_give_the_weighted_moments(gaussian, rng, kind, least):
    x = rng.normal(size=(4000, 3))
    weights = rng.uniform(least, 1, size=4000) * (1 + (x[:, 0] > 0))
    gaussian.fit(x, **{kind: weights}, **WHOLE)
    assert_allclose(moments(gaussian), weighted_moments(x, weights), atol=0.02)


def test_integer_columns_get_the_spread_of_their_cells(gaussian, rng):
    x = rng.normal(size=(4000, 3))
    x[:, 1] = rng.integers(2, size=4000)
    gaussian.fit(x, integer_columns=[1], validation=x[:500], **WHOLE)
    mean, deviation = moments(gaussian)
    assert deviation[1] ** 2 == pytest.approx(1 / 4 + 1 / 12, abs=0.02)
    rows = np.array([[0.3, k, -1] for k in range(-5, 7)])
    others = normal_log_density(rows[0, ::2], mean[::2], deviation[::2])
    assert np.exp(gaussian.log_mass(rows, [1]) - others).sum() == pytest.approx(1)


def test_a_conditional_flow_learns_its_context(rng):
    c = rng.normal(size=(4000, 3))
    x = 0.5 * c[:, :2] + 0.2 * rng.normal(size=(4000, 2))
    flow = leftinv.Model(CONDITIONAL, seed=1)
    held_out = leftinv.Dataset(x[:1000], context=c[:1000])
    report = flow.fit(x[1000:], context=c[1000:], validation=held_out, learning_rate=0.01)
    assert len(report.validation_losses) == 10
    assert report.best_validation_loss == pytest.approx(-flow.log_prob(x[:1000], c[:1000]).mean())
    assert report.best_validation_loss == pytest.approx(np.log(2 * np.pi * np.e * 0.04), abs=0.1)


def test_a_regression_finds_least_squares(rng):
    model = leftinv.Model("Chain<Linear<3, 1>>")
    x, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    model.fit(x, y, **WHOLE)
    design = np.c_[x, np.ones(200)]
    assert_allclose(
        model.forward(x)[:, 0], design @ np.linalg.lstsq(design, y, rcond=None)[0], atol=1e-3
    )
    with pytest.raises(leftinv.Error, match="inverse: expected a model that has it"):
        model.inverse(y)


@pytest.mark.parametrize(
    "option",
    [
        {"steps": 21},
        {"batch": 17},
        {"learning_rate": 0.01},
        {"seed": 2**40},
        {"schedule": "linear"},
        {"warmup": 5},
        {"weight_decay": 0.1},
        {"clip": 1e-3},
        {"beta1": 0.5},
        {"beta2": 0.5},
        {"epsilon": 0.1},
        {"validation": 0.5},
        {"frozen": ["1"]},
    ],
    ids=str,
)
def test_each_option_changes_the_result(flow, rng, option):
    x = rng.normal(size=(400, 2))

    def result(**options):
        model = copy.copy(flow)
        model.fit(x, context=[1, 2, 3], **{"steps": 20, **options})
        return model.log_prob(x, [1, 2, 3]).tolist()

    assert result() == result() != result(**option)


def test_patience_and_on_step_end_a_fit(gaussian, rng):
    x, seen = rng.normal(size=(100, 3)), []
    report = gaussian.fit(x, learning_rate=0, validation=0.2, validate_every=7, patience=2)
    assert (report.stopped_early, report.best_step, report.steps) == (True, 7, 21)
    report = gaussian.fit(x, steps=5, on_step=lambda so_far: seen.append(so_far.losses[-1]))
    assert seen == report.losses
    assert gaussian.fit(x, on_step=lambda so_far: so_far.steps < 3).steps == 3


def test_a_checkpoint_resumes_after_an_exception_in_on_step(gaussian, rng, tmp_path):
    def fails(report):
        if report.steps == 4:
            raise ZeroDivisionError

    x, whole = MEAN + DEVIATION * rng.normal(size=(999, 3)), copy.copy(gaussian)
    expected = whole.fit(x, steps=10)
    with pytest.raises(ZeroDivisionError):
        gaussian.fit(x, steps=10, checkpoint=tmp_path / "state", on_step=fails)
    assert_allclose(moments(gaussian)[0], MEAN, rtol=0.2)
    assert gaussian.fit(x, steps=10, checkpoint=tmp_path / "state") == expected
    assert_array_equal(gaussian.log_prob(x), whole.log_prob(x))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 3}, "found epochs"),
        ({"steps": 2**32 + 1}, "steps: expected a whole number"),
        ({"steps": 1.5}, "steps: expected a whole number"),
        ({"batch": 0}, "batch"),
        ({"learning_rate": "fast"}, "learning_rate: expected a number"),
        ({"schedule": "step"}, "found 'step'"),
        ({"loss": "hinge"}, "found 'hinge'"),
        ({"loss": "squared_error"}, "targets"),
        ({"weights": [1, 2]}, "expected 4 rows, as x has, found 2"),
        ({"weights": [1, 1, -1, 1]}, "row 2.*signed_weights"),
        ({"validation": np.zeros((4, 2))}, r"validation, x: .* found \(4, 2\)"),
        ({"validation": [[0, np.inf, 0]]}, "row 0, column 1"),
        ({"integer_columns": [0]}, "row 0"),
        ({"frozen": "7"}, "found '7'"),
        ({"frozen": 7}, "frozen"),
        ({"on_step": 7}, "on_step"),
    ],
    ids=str,
)
def test_a_refused_fit_leaves_the_model(gaussian, rng, options, message):
    x = rng.normal(size=(4, 3))
    gaussian.probes["x"] = x
    with pytest.raises(leftinv.Error, match=message):
        gaussian.fit(x, **options)
    assert_array_equal(gaussian.forward(x), x)
    assert list(gaussian.probes) == ["x"]
