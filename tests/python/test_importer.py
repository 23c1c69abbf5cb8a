"""The parts of the importer that need no PyTorch, and the files that it has written."""

from pathlib import Path

import numpy as np
import pytest

import leftinv
from leftinv.importer import layers
from leftinv.importer.degrees import arrange, earliest_ranks
from leftinv.importer.steps import Activation, Dense, Network, Select, Side, Skip

IMPORTED = Path(__file__).resolve().parents[1] / "keys/imported"


@pytest.mark.parametrize(
    "name",
    ["sbi_maf_summary", "zuko_ncsf", "nflows_logit", "normflows_masked", "normflows_splines"],
)
def test_todays_layers_give_the_answers_that_pytorch_gave(name):
    recorded = leftinv.load(IMPORTED / f"{name}.safetensors")
    model = leftinv.Model(recorded.cpp_type)
    model.set_blocks({block: recorded.block(block) for block in recorded.block_names()})
    probes = recorded.probes
    x, c = probes["x"], probes.get("context")
    assert len(x) >= 24
    assert np.allclose(model.log_prob(x, c), probes["log_prob"][:, 0], rtol=1e-5, atol=1e-5)
    assert np.allclose(model.inverse(x, c), probes["latent"], rtol=1e-5, atol=1e-5)


def test_any_invertible_matrix_becomes_a_linear_layer():
    random = np.random.default_rng(0)
    mirror, cycle = np.diag([1, 1, 1, -1.0]), np.roll(np.eye(4), 1, axis=0)
    plain = [np.eye(4), -np.eye(4), mirror, cycle, *(np.eye(4) + random.normal(size=(6, 4, 4)))]
    extreme = [each * [1e-9, 1, 1e12, 30] for each in plain]
    for weight in plain + extreme:
        bias, z = random.normal(size=4), random.normal(size=(5, 4)) / np.abs(weight).max(axis=0)
        model = layers.model_of(layers.linear(weight, bias), 4)
        assert np.allclose(model.forward(z), z @ weight.T + bias, rtol=0, atol=1e-10)
        assert np.allclose(model.log_det(z), np.linalg.slogdet(weight)[1])


def masked_network(random, ranks, context):
    """Its degrees are drawn, so they are not in the turns that ours take."""

    def dense(reads, gives):
        weight = random.normal(size=(len(gives), len(reads))) * (gives[:, None] >= reads)
        return Dense(weight, random.normal(size=len(gives)))

    stream, inner = random.integers(1, 3, 7), random.integers(1, 3, 5)
    first = dense(np.append(ranks + 1, np.zeros(context)), stream)
    gate = Side("GateByContext", random.normal(size=(7, context)), random.normal(size=7))
    scaling = Select(7, np.arange(7), random.normal(size=7), random.normal(size=7))
    branch = [scaling, Activation("Tanh"), dense(stream, inner), dense(inner, stream), gate]
    return [first, Skip(branch), dense(stream, ranks)]


def evaluated(steps, v, c):
    for step in steps:
        if isinstance(step, Skip):
            v = v + evaluated(step.steps, v, c)
        elif isinstance(step, Select):
            v = step.scale * v[:, step.index] + step.offset
        elif isinstance(step, Side):
            v = v / (1 + np.exp(-c @ step.weight.T - step.bias))
        else:
            v = v @ step.weight.T + step.bias if isinstance(step, Dense) else np.tanh(v)
    return v


def test_units_of_any_degrees_find_their_places():
    random, ranks = np.random.default_rng(1), np.array([2, 0, 1])
    steps = masked_network(random, ranks, context=2)
    x, c = random.normal(size=(9, 3)), random.normal(size=(9, 2))
    shift = evaluated(steps, np.hstack([x, c]), c)

    assert not arrange(Network.of(steps), np.array([0, 1, 2]))
    network = Network.of(steps)
    assert earliest_ranks(network, 3).tolist() == [2, 0, 1]
    assert arrange(network, ranks)
    layer = layers.conditioned("Autoregressive", 3, "Additive", network, layers.order_type(ranks))
    model = layers.model_of([layers.context(2, []), layer], 3)
    assert np.allclose(model.inverse(x, c), x - shift, rtol=0, atol=1e-12)
    assert np.allclose(model.forward(x - shift, c), x, rtol=0, atol=1e-12)


def test_repeated_layers_are_written_once():
    assert layers.with_repeats(list("cababab")) == ["c", "Repeat<3, a, b>"]
