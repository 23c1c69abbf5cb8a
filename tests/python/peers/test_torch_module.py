import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from networks import CONDITIONAL, DEVIATION, MEAN, make_normal, manual_blocks
from numpy.testing import assert_allclose

import leftinv


class Caller(torch.nn.Module):
    """Makes any method the `forward` that functional_call needs."""

    def __init__(self, module, name):
        super().__init__()
        self.module, self.name = module, name

    def forward(self, x, context):
        torch.manual_seed(1)
        return getattr(self.module, self.name)(3 if self.name == "rsample" else x, context)


def passes_gradcheck(model, name, x, context):
    caller = Caller(model.to_torch(), name)
    names, parameters = zip(*caller.named_parameters(), strict=True)

    def call(x, context, *values):
        return torch.func.functional_call(
            caller, dict(zip(names, values, strict=True)), (x, context)
        )

    x, context = (None if a is None else torch.tensor(a, requires_grad=True) for a in (x, context))
    return torch.autograd.gradcheck(call, (x, context, *parameters))


@pytest.mark.parametrize("context_shape", [(3,), (4, 3)])
@pytest.mark.parametrize("name", ["log_prob", "forward", "inverse", "log_det", "rsample"])
def test_gradcheck(flow, rng, name, context_shape):
    assert passes_gradcheck(flow, name, rng.normal(size=(4, 2)), rng.normal(size=context_shape))


@pytest.mark.parametrize("name", ["log_prob", "forward", "inverse", "log_det", "rsample"])
def test_gradcheck_on_images(rng, name):
    model = leftinv.Model("Bijective<On<Image<1, 2, 4>>, Squeeze<>, ActNorm>")
    shape = model.input_shape if name in ("forward", "log_det") else model.output_shape
    assert passes_gradcheck(model, name, rng.normal(size=(2, *shape)), None)


def test_it_is_the_same_distribution_as_torchs(gaussian):
    module = make_normal(gaussian).to_torch()
    normal = torch.distributions.Normal(torch.tensor(MEAN), torch.tensor(DEVIATION))
    torch.manual_seed(1)
    x = module.sample((100, 200))
    assert not x.requires_grad
    torch.testing.assert_close(module.log_prob(x), normal.log_prob(x).sum(-1))
    assert_allclose(x.std((0, 1)), DEVIATION, rtol=0.03)
    assert module.log_prob(x[0, 0].float()).dtype == torch.float64


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_it_trains_with_another_module_and_comes_back(dtype):
    torch.manual_seed(1)
    model = leftinv.Model(CONDITIONAL, seed=1, dtype=dtype)
    module, embedding = model.to_torch(), torch.nn.Linear(5, 3)
    optimiser = torch.optim.Adam([*module.parameters(), *embedding.parameters()], lr=0.01)
    for _ in range(600):
        c = torch.randn(256, 5)
        x = 3 + 0.5 * c[:, 3:] + 0.3 * torch.randn(256, 2)
        optimiser.zero_grad()
        (-module.log_prob(x, embedding(c)).mean()).backward()
        optimiser.step()

    back, given = module.to_model(), embedding(c).detach()
    density = back.log_prob(x, given)
    assert_allclose(density, module.log_prob(x, given).detach(), atol=1e-6)
    assert -density.mean() == pytest.approx(np.log(2 * np.pi * np.e * 0.09), abs=0.3)
    assert (back.cpp_type, back.dtype) == (CONDITIONAL, dtype)
    assert model.log_prob(x, given).mean() < -5
    back.fit(x, context=given, steps=1, learning_rate=0)
    assert_allclose(back.log_prob(x, given), density)


def test_backward_uses_the_numbers_of_its_forward(gaussian):
    module, x = gaussian.to_torch(), torch.ones(3, requires_grad=True)
    density = module.log_prob(x)
    module.load_state_dict(make_normal(gaussian).to_torch().state_dict())
    assert module.log_prob(x).item() == pytest.approx(gaussian.log_prob([1, 1, 1]))
    density.backward()
    assert x.grad.tolist() == [-1, -1, -1]


def test_it_is_copied_and_pickled(flow):
    module = flow.to_torch()
    for other in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert other.log_prob([1, 2], [3, 4, 5]).item() == flow.log_prob([1, 2], [3, 4, 5])


def test_what_it_cannot_do_is_refused(flow):
    module, x = flow.to_torch(), torch.ones(2, requires_grad=True)
    with pytest.raises(leftinv.Error, match="first derivative"):
        torch.autograd.grad(module.log_prob(x, torch.ones(3)), x, create_graph=True)
    with pytest.raises(leftinv.Error, match=r"found \(4,\)"):
        module.log_prob(x, torch.ones(4))


def test_rsample_needs_the_weights_of_a_mixture_frozen():
    module = leftinv.Model("Bijective<Base<GaussianMixture<2>>, On<Vec<2>>>").to_torch()
    with pytest.raises(leftinv.Error, match="'0_logits'"):
        module.rsample(3)
    assert module.sample(3).shape == (3, 2)
    module.blocks["0_logits"].requires_grad_(False)
    module.rsample(3).sum().backward()
    assert module.blocks["0_means"].grad.sum().item() == pytest.approx(6)


@pytest.mark.parametrize("page", ["python.md", "pytorch.md"])
def test_the_manual_runs(tmp_path, page):
    program = "\n".join(manual_blocks(page))
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
