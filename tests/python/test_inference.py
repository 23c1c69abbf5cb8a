import math

import numpy as np
import pytest
from networks import CONDITIONAL, DEVIATION, MEAN, make_normal, normal_log_density
from numpy.testing import assert_allclose, assert_array_equal

import leftinv
from leftinv import LogDensity

LOG_EVIDENCE = 7.0
FEW = {"chains": 8, "draws": 300, "warmup": 100, "particles": 64, "seed": 1}


def normal(x):
    """For one point, or for rows of them."""
    return LOG_EVIDENCE + normal_log_density(x), (MEAN - x) / DEVIATION**2


TARGET = LogDensity(normal, 3, batched=True)


def check_moments(chains, mean=MEAN, deviation=DEVIATION):
    scaled = (chains.draws - mean) / deviation
    assert_allclose(scaled.mean(0), 0, atol=0.1)
    assert_allclose(scaled.std(0), 1, atol=0.1)
    assert chains.ok
    assert (chains.r_hat < 1.02).all()
    assert (chains.effective_size > 400).all()


@pytest.mark.parametrize("target", [normal, TARGET], ids=["points", "batches"])
def test_reverse_kl_finds_a_normal_and_its_integral(gaussian, target):
    report = gaussian.fit_to_density(target, steps=300, batch=32, learning_rate=0.03)
    assert np.mean(report.losses[-50:]) == pytest.approx(-LOG_EVIDENCE, abs=0.05)
    assert_allclose(gaussian.inverse([MEAN, MEAN + DEVIATION]), [[0] * 3, [1] * 3], atol=0.1)


def test_importance_weights_are_the_ratio_of_the_densities(gaussian):
    flow = make_normal(gaussian, MEAN + 0.3, 1.3 * DEVIATION)
    found = flow.importance_sample(lambda x: normal(x)[0], 20_000, seed=1, widen=False)
    ratios = normal(found.values)[0] - normal_log_density(found.values, MEAN + 0.3, 1.3 * DEVIATION)
    assert_allclose(found.log_weights, ratios)
    assert found.ok
    assert abs(found.log_evidence - LOG_EVIDENCE) < 4 * found.standard_error < 0.03
    assert found.effective_size == pytest.approx(1 / (found.weights**2).sum())
    assert_allclose((found.weights @ found.values - MEAN) / DEVIATION, 0, atol=0.04)


def test_a_flow_is_fitted_and_weighted_at_its_context(flow):
    def target(x):
        return -0.5 * ((x - 2) ** 2).sum(1), 2 - x

    density, given = LogDensity(target, 2, batched=True), [1, -2, 3]
    flow.fit_to_density(density, context=given, steps=500, learning_rate=0.02)
    found = flow.importance_sample(density, 5000, context=given, seed=1, widen=False)
    assert found.log_evidence == pytest.approx(math.log(2 * math.pi), abs=0.02)
    assert_allclose(found.log_weights, target(found.values)[0] - flow.log_prob(found.values, given))


def test_results_that_cannot_be_trusted_warn(gaussian):
    with pytest.warns(RuntimeWarning, match="too far"):
        assert not gaussian.importance_sample(TARGET, 1000, seed=1).ok
    with pytest.warns(RuntimeWarning, match="not converged"):
        assert not leftinv.sample_chains(
            TARGET, chains=2, draws=4, warmup=0, particles=0, seed=1
        ).ok


def test_chains_follow_the_target_with_and_without_a_flow(gaussian):
    alone = leftinv.sample_chains(TARGET, **FEW)
    assert alone.draws.shape == (2400, 3)
    check_moments(alone)
    assert_array_equal(leftinv.sample_chains(TARGET, **FEW).draws, alone.draws)
    check_moments(make_normal(gaussian, MEAN + 1, 2 * DEVIATION).sample_chains(TARGET, **FEW))


def test_a_prior_keeps_the_chains_and_the_function_in_its_box():
    def exponential(x):
        assert (x >= 0).all()
        return -2 * x, np.full(x.shape, -2)

    likelihood = LogDensity(exponential, 1, batched=True)
    chains = leftinv.sample_chains(likelihood, LogDensity.uniform(0, 50), **{**FEW, "draws": 1000})
    check_moments(chains, 0.5, 0.5)


def test_a_learned_likelihood_gives_the_posterior_of_its_context():
    """y = theta[:2] + noise of deviation 1, under a standard normal prior."""
    model = leftinv.Model("Bijective<Context<3>, Repeat<2, Coupling<2, Additive, Mlp<>>, Reverse>>")
    model.set_blocks({"1.0.0.weight": [[0, 0, 1, 0]], "1.2.0.weight": [[0, 1, 0, 0]]})
    assert model.forward([0, 0], [4, 5, 6]) == pytest.approx([4, 5])
    observed = np.array([[1, -2], [2, -1], [3, 0]])
    prior = LogDensity(lambda x: (-0.5 * (x**2).sum(1), -x), 3, batched=True)
    check_moments(model.sample_parameters(observed, prior, **FEW), [1.5, -0.75, 0], [0.5, 0.5, 1])


def test_diagnostics_tell_mixed_chains_from_others(rng):
    draws = rng.normal(size=(4000, 2))
    draws[::4, 1] += 3
    found = leftinv.diagnose_chains(draws, 4)
    assert found.r_hat[0] < 1.01 < 1.2 < found.r_hat[1]
    assert found.effective_size[0] == pytest.approx(4000, rel=0.2)
    assert not found.ok


CALLS = {
    "fit": lambda model, target: model.fit_to_density(target),
    "importance": lambda model, target: model.importance_sample(target),
    "through a flow": lambda model, target: model.sample_chains(target),
    "alone": lambda model, target: leftinv.sample_chains(LogDensity(target, 3)),
    "prior": lambda model, target: leftinv.Model(CONDITIONAL).sample_parameters([0, 0], target),
}


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt, StopIteration])
@pytest.mark.parametrize("name", CALLS)
def test_an_exception_ends_the_call_and_is_raised_again(gaussian, name, kind):
    calls, failure = [], kind()

    def target(x):
        calls.append(x)
        if len(calls) == 1000:
            raise failure
        return normal(x)

    with pytest.raises(kind) as caught:
        CALLS[name](gaussian, target)
    assert caught.value is failure
    assert len(calls) == 1000
    assert np.isfinite(gaussian.log_prob(MEAN))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.fit_to_density(lambda x: 0.0), "found no gradient"),
        (lambda m: m.fit_to_density(lambda x: (0, 1)), r"gradient: .* \(3,\), found \(\)"),
        (lambda m: m.importance_sample(lambda x: x), r"value: .* \(\), found \(3,\)"),
        (lambda m: m.importance_sample(lambda x: None), "value: expected an array of real"),
        (lambda m: m.importance_sample(lambda x: np.nan), "found nan"),
        (lambda m: m.importance_sample(LogDensity(normal, 2)), "of 3 numbers"),
        (lambda m: m.importance_sample(None), "expected a function"),
        (lambda m: m.sample_chains(TARGET, chain=3), "found chain$"),
        (lambda m: m.sample_chains(TARGET, start=[1, 2]), "start"),
        (lambda m: m.sample_parameters([0, 0, 0], TARGET), "with a Context"),
        (lambda m: leftinv.sample_chains(normal), r"LogDensity\(function, size\)"),
        (lambda m: leftinv.sample_chains(LogDensity.uniform([0, 1], 1)), "coordinate 1"),
        (lambda m: leftinv.sample_chains(LogDensity(normal, 0)), "found 0"),
    ],
)
def test_a_bad_density_is_named(gaussian, call, message):
    with pytest.raises(leftinv.Error, match=message):
        call(gaussian)
