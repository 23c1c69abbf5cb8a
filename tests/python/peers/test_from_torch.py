import copy
import math

import glasflow
import nessai.flows
import nflows.transforms as nt
import normflows as nf
import numpy as np
import pytest
import torch
import zuko
from FrEIA.framework import SequenceINN
from FrEIA.modules import AllInOneBlock
from sbi.inference import NPE
from sbi.utils import BoxUniform
from torch import nn
from torch_flows import CASES, MASK, MASKED, freia, log_prob_in_double, of_nflows, resnet, sbi

import leftinv


def difference(found, wanted):
    return np.max(np.abs(found - wanted) / (1 + np.abs(wanted)))


@pytest.mark.parametrize("name", CASES)
def test_a_flow_has_its_density_at_new_rows(name):
    flow, x, c = CASES[name].make()
    model = leftinv.from_torch(flow, x, context=c)
    x, c = CASES[name].rows(500, seed=1)
    error = difference(model.log_prob(x, c), log_prob_in_double(flow, x, c))
    assert error < (1e-5 if name in ("zuko_ncsf", "zuko_one_angle", "freia_soft") else 1e-6)
    assert np.allclose(model.forward(model.inverse(x, c), c), x, rtol=1e-6, atol=1e-6)


def test_what_sbi_trains_on_parameters_in_any_units_loads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for its logs
    torch.manual_seed(0)
    prior = BoxUniform(torch.tensor([1e-9, 0, 1e6]), torch.tensor([3e-9, 1, 1e6 + 50]))
    theta = prior.sample((500,))
    x = theta * torch.tensor([1e9, 1, 1]) + 0.1 * torch.randn(500, 3)
    trainer = NPE(prior, show_progress_bars=False).append_simulations(theta, x)
    flow = trainer.train(max_num_epochs=3)
    model = leftinv.from_torch(flow, theta, context=x)
    assert difference(model.log_prob(theta, x), log_prob_in_double(flow, theta, x)) < 1e-6
    assert "Pass its .posterior_estimator" in refusal(trainer.build_posterior(), theta, x)


def test_flows_that_amplify_rounding_are_not_refused_for_it():
    torch.manual_seed(0)
    x = torch.randn(50, 15)
    deep = glasflow.CouplingNSF(15, 30, n_blocks_per_transform=5, linear_transform="lu", num_bins=8)
    untrained = nessai.flows.RealNVP(15, 8, 8, 2)  # each BatchNorm scales by 316
    for flow in deep, untrained:
        model = leftinv.from_torch(flow, x)
        assert difference(model.log_prob(x), log_prob_in_double(flow, x, None)) < 1e-9


class Divided(AllInOneBlock):
    """The clamp as FrEIA's source has it after release 0.2."""

    def _affine(self, x, a, rev=False):
        raw, shift = a.chunk(2, 1)
        return super()._affine(x, torch.cat([raw / self.clamp, shift], 1), rev)


def test_a_law_is_known_by_its_values():
    inn, x = SequenceINN(4), torch.randn(50, 4)
    inn.append(Divided, subnet_constructor=nn.Linear, affine_clamping=3)
    model = leftinv.from_torch(inn, x)
    assert "FreiaDividedAffine<3>" in model.cpp_type
    assert difference(model.log_prob(x), log_prob_in_double(inn, x, None)) < 1e-9


def test_the_module_and_the_state_of_torch_are_left_alone():
    flow, x, c = CASES["nessai_realnvp"].make()
    flow.eval().log_prob(x)  # it now caches matrices that have a history
    flow.training = True
    before, random = copy.deepcopy(flow.state_dict()), torch.get_rng_state()
    leftinv.from_torch(flow, x.numpy())
    assert flow.training and torch.get_default_dtype() == torch.float32
    assert torch.equal(torch.get_rng_state(), random)
    torch.testing.assert_close(flow.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("name", ["sbi_nsf_embedded", "zuko_maf_drawn", "normflows_splines"])
def test_a_retraining_has_the_same_type(name):
    types = {leftinv.from_torch(*CASES[name].make(seed)).cpp_type for seed in (0, 2)}
    assert len(types) == 1


def test_an_imported_flow_trains_on_in_its_units_and_carries_none_of_the_rows(tmp_path):
    flow, x, c = CASES["sbi_nsf_embedded"].make()
    leftinv.from_torch(flow, x[:1], context=c[:1]).save(tmp_path / "flow")
    model = leftinv.load(tmp_path / "flow")
    assert not np.isin(model.probes["x"], x).any()
    assert not np.isin(model.probes["context"], c).any()
    before = model.log_prob(x, c)
    model.fit(x, context=c, steps=1, learning_rate=0)
    assert difference(model.log_prob(x, c), before) == 0
    model.fit(x, context=c, steps=50)
    assert model.log_prob(x, c).mean() > before.mean() + 0.05


def refusal(flow, x, c=None):
    with pytest.raises(leftinv.Error) as caught:
        leftinv.from_torch(flow, x, context=c)
    return str(caught.value)


class Tempered(nt.AffineCouplingTransform):
    def forward(self, inputs, context=None):
        outputs, log_det = super().forward(inputs, context)
        return outputs, 1.001 * log_det


class ClampsFarOut(nt.AffineCouplingTransform):
    def forward(self, inputs, context=None):
        return super().forward(inputs.clamp(-500, 500), context)


class SamplesOtherwise(nt.AffineCouplingTransform):
    def inverse(self, inputs, context=None):
        return super().inverse(0.9 * inputs, context)


class Counts(nt.AffineCouplingTransform):
    calls = 0

    def forward(self, inputs, context=None):
        self.calls += 1
        return super().forward(inputs, context)


def with_block(make):
    return of_nflows(lambda: [nt.ReversePermutation(4), make()]).make()


@pytest.mark.parametrize("kind", [Tempered, ClampsFarOut, SamplesOtherwise])
def test_a_subclass_that_changes_the_mathematics_is_refused(kind):
    message = refusal(*with_block(lambda: kind(MASK, resnet())))
    assert f"_transform._transforms.1 ({__name__}.{kind.__name__}) is a subclass" in message


def test_a_hook_is_refused_only_if_it_changes_the_mathematics():
    flow, x, _ = with_block(lambda: Counts(MASK, resnet()))
    block, seen = flow._transform._transforms[1], []
    block.transform_net.register_forward_hook(lambda _, __, out: seen.append(out.abs().max()))
    model = leftinv.from_torch(flow, x)
    assert difference(model.log_prob(x), log_prob_in_double(flow, x, None)) < 1e-9
    block.register_forward_hook(lambda _, __, out: (-out[0], out[1]))
    assert f"_transforms.1 ({__name__}.Counts) has a hook" in refusal(flow, x)


def test_a_context_that_is_changed_far_from_the_rows_is_found():
    flow, x, c = CASES["zuko_realnvp"].make()
    flow.register_forward_pre_hook(lambda _, given: given[0].clamp(-50, 50))
    assert "times as wide as yours" in refusal(flow, x, c)


def test_other_blocks_are_refused_with_their_place_and_class():
    x = torch.randn(9, 3)
    message = refusal(zuko.flows.BPF(3), x)
    assert "submodule transform.transforms.0 (" in message and "Bernstein" in message
    assert "zuko.flows.continuous.FFJTransform" in refusal(zuko.flows.CNF(3), x)
    for kind in zuko.flows.NAF, zuko.flows.SOSPF, zuko.flows.GF, zuko.flows.UNAF:
        assert "submodule transform.transforms.0 (" in refusal(kind(3), x)
    linear = with_block(lambda: nt.PiecewiseLinearCouplingTransform(MASK, resnet(), tails="linear"))
    assert "_transforms.1 (nflows.transforms.coupling.PiecewiseLinearCoup" in refusal(*linear)
    planar = nf.NormalizingFlow(nf.distributions.DiagGaussian(3), [nf.flows.Planar((3,))])
    assert "submodule flows.0 (normflows.flows.planar.Planar)" in refusal(planar, x)
    assert "2 to 32 bins" in refusal(zuko.flows.NSF(3, bins=40), x)
    assert "gin_block" in refusal(*freia(4, 0, [{"gin_block": True}]).make())
    assert "scale activations" in refusal(glasflow.RealNVP(3, 2, scale_activation=torch.cosh), x)
    assert "MixtureDensityEstimator" in refusal(*sbi("mdn").make())
    convolution = nn.Sequential(nn.Unflatten(1, (1, 4)), nn.Conv1d(1, 2, 3), nn.Flatten())
    assert "(torch.nn.modules.conv.Conv1d)" in refusal(
        *sbi("maf", embedding_net=convolution).make()
    )


def test_a_mask_that_looks_ahead_is_refused():
    flow, x, _ = with_block(lambda: MASKED(4, 8))
    flow._transform._transforms[1].autoregressive_net.final_layer.mask.fill_(1)
    assert "read only earlier features" in refusal(flow, x)


def test_wrong_arguments_are_named():
    flow, x, c = CASES["zuko_realnvp"].make()
    assert "with no context" in refusal(flow, x)
    assert "rows of 4 features" in refusal(flow, x[:, :4], c)
    assert "expected 1 or 200 rows" in refusal(flow, x, c[:7])
    assert "x, row 0: expected finite" in refusal(flow, x * math.nan, c)
    assert "Pass its .flow" in refusal(nn.ModuleDict({"flow": flow}), x, c)
    assert "found a collections.OrderedDict" in refusal(flow.state_dict(), x, c)


def test_rows_where_the_module_is_no_density_are_named():
    flow, x, c = CASES["zuko_ncsf"].make()
    assert "between -pi and pi" in refusal(flow, x + math.pi, c)
    flow, x, _ = CASES["nflows_logit"].make()
    x[7, 0] = 1e-9
    message = refusal(flow, x)
    assert "your row 7" in message and "clamps rows within 1e-06" in message
