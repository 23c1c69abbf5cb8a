"""Flows as the users of each package make them. A builder takes rows x and their contexts c."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import glasflow
import nessai.flows
import nflows.distributions as nd
import nflows.flows
import nflows.nn.nets
import nflows.transforms as nt
import normflows as nf
import numpy as np
import torch
import zuko
from FrEIA.framework import SequenceINN
from FrEIA.modules import AllInOneBlock, PermuteRandom
from nessai.flows.distributions import MultivariateNormal
from nessai.flows.utils import silu
from sbi.neural_nets import likelihood_nn, posterior_nn
from sbi.neural_nets.embedding_nets import FCEmbedding
from sbi.utils import BoxUniform
from torch import nn
from torch.nn import functional
from zuko.flows.autoregressive import MaskedAutoregressiveTransform
from zuko.flows.coupling import GeneralCouplingTransform


@dataclass
class Case:
    build: Callable
    features: int = 3
    context: int = 0
    data: str = "normal"

    def rows(self, count, seed):
        random = torch.Generator().manual_seed(seed)
        draw = partial(torch.randn, generator=random, dtype=torch.float64)
        x, c = draw(count, self.features), draw(count, self.context)
        if self.data == "units":
            x, c = 1e3 + x * 20, 5e4 + c * torch.logspace(0, 3, self.context)
        elif self.data == "unit":
            x = x.sigmoid()
        elif self.data == "angles":
            x = math.pi * x.tanh()
        return x.float(), c.float() if self.context else None

    def make(self, seed=0):
        """With weights away from their start, and with the statistics that training leaves."""
        torch.manual_seed(seed)
        np.random.seed(seed)
        x, c = self.rows(200, seed)
        flow = self.build(x, c)
        with torch.no_grad():
            log_prob(flow, x, c)
            for weight in flow.parameters():
                if weight.requires_grad:
                    weight += 0.4 / math.sqrt(weight.shape[-1] + 3) * torch.randn_like(weight)
            for _ in range(20):
                log_prob(flow, x, c)
        return flow, x, c


def log_prob(flow, x, c):
    if isinstance(flow, SequenceINN):
        z, log_det = flow(x, [c])
        return log_det - (z**2 + math.log(2 * math.pi)).sum(1) / 2
    if isinstance(flow, zuko.flows.Flow):
        return flow(c).log_prob(x)
    if hasattr(flow, "condition_shape"):
        return flow.log_prob(x[None], c)[0]
    return flow.log_prob(x) if c is None else flow.log_prob(x, c)


@torch.no_grad()
def log_prob_in_double(flow, x, c):
    flow = copy.deepcopy(flow.train()).double().eval()
    return log_prob(flow, x.double(), c if c is None else c.double()).numpy()


class Summary(nn.Module):
    """An embedding as sbi's tutorials have their readers write one."""

    def __init__(self, inputs):
        super().__init__()
        self.first, self.norm = nn.Linear(inputs, 9), nn.BatchNorm1d(9)
        self.inner, self.last = nn.Linear(9, 9), nn.Linear(9, 4)

    def forward(self, c):
        h = functional.elu(self.norm(self.first(c.view(len(c), -1))))
        h = h + functional.dropout(torch.tanh(self.inner(h)), 0.2, self.training)
        return functional.relu(self.last(h), inplace=True)


def sbi(model, features=3, context=4, data="units", **options):
    def build(x, c):
        return posterior_nn(model, **copy.deepcopy(options))(x, c)

    return Case(build, features, context, data)


def of_zuko(kind, features=4, context=0, data="normal", **options):
    options.setdefault("hidden_features", (12, 10))
    return Case(lambda *_: kind(features, context, **options), features, context, data)


def zuko_by_hand(*_):
    lazy, t = zuko.flows.UnconditionalTransform, zuko.transforms
    adjacency = torch.tensor([[1, 0, 1], [1, 1, 1], [0, 0, 1]])
    blocks = [
        lazy(torch.distributions.AffineTransform, torch.ones(3), torch.tensor([2, -1, 0.5])),
        MaskedAutoregressiveTransform(3, 2, adjacency=adjacency, hidden_features=[8]),
        lazy(t.RotationTransform, torch.randn(3, 3)),
        MaskedAutoregressiveTransform(3, 2, hidden_features=[8]).inv,
        lazy(t.LULinearTransform, torch.eye(3) + 0.2 * torch.randn(3, 3)),
        GeneralCouplingTransform(3, 2, univariate=t.AdditiveTransform, shapes=[()]),
        lazy(t.PermutationTransform, torch.tensor([1, 2, 0]), buffer=True),
    ]
    normal = zuko.distributions.DiagNormal
    base = zuko.flows.UnconditionalDistribution(normal, torch.ones(3), torch.full([3], 3.0))
    return zuko.flows.Flow(blocks, base)


def zuko_shared(*_):
    flow = zuko.flows.NSF(4, 2, transforms=2, hidden_features=[12])
    return zuko.flows.Flow(2 * list(flow.transform.transforms), flow.base)


def resnet(context=None, **options):
    return partial(
        nflows.nn.nets.ResidualNet, hidden_features=10, context_features=context, **options
    )


def of_nflows(parts, features=4, context=0, data="normal", base=None, embedding=None):
    def build(*_):
        chosen = base() if base else nd.StandardNormal([features])
        return nflows.flows.Flow(nt.CompositeTransform(parts()), chosen, embedding and embedding())

    return Case(build, features, context, data)


def of_normflows(parts, features=3, context=0, base=None):
    kind = nf.ConditionalNormalizingFlow if context else nf.NormalizingFlow

    def build(*_):
        return kind(base() if base else nf.distributions.DiagGaussian(features), parts())

    return Case(build, features, context)


def normflows_masked():
    mask = torch.tensor([1.0, 0, 1])
    s = partial(nf.nets.MLP, [3, 8, 3], output_fn="tanh", output_scale=2.0)
    t = partial(nf.nets.MLP, [3, 6, 6, 3], leaky=0.1)
    first, second = (nf.flows.MaskedAffineFlow(b, t(), s()) for b in (mask, 1 - mask))
    return [first, nf.flows.ActNorm(3), second, nf.flows.MaskedAffineFlow(mask, t())]


def normflows_blocks():
    block, mlp = nf.flows.AffineCouplingBlock, nf.nets.MLP
    return [
        block(mlp([2, 8, 8, 2], init_zeros=True)),
        nf.flows.Permute(3, "swap"),
        block(mlp([1, 8, 4]), scale_map="sigmoid", split_mode="channel_inv"),
        nf.flows.Permute(3),
        block(mlp([2, 8, 2]), scale_map="sigmoid_inv"),
        nf.flows.InvertibleAffine(3),
        block(mlp([2, 8, 1]), scale=False),
    ]


def freia(features, context, blocks, activation=nn.ReLU):
    def subnet(inputs, outputs):
        return nn.Sequential(nn.Linear(inputs, 12), activation(), nn.Linear(12, outputs))

    def build(*_):
        inn = SequenceINN(features)
        for options in blocks:
            if options is None:
                inn.append(PermuteRandom)
            else:
                inn.append(AllInOneBlock, subnet_constructor=subnet, **options)
        return inn

    return Case(build, features, context)


def made_by(kind, *arguments, n=3, given=0, data="normal", **options):
    return Case(lambda *_: kind(*arguments, **options), n, given, data)


BOX = BoxUniform(torch.zeros(3), torch.tensor([1.0, 2.0, 3.0]))
GIVEN = {"cond": 0, "cond_shape": (2,)}
SOFT = {"permute_soft": True, "affine_clamping": 1.5, "global_affine_type": "SIGMOID"}
MASK = [1, -1, -1, 1]
RQ_COUPLING = nt.PiecewiseRationalQuadraticCouplingTransform
RQ_MASKED = nt.MaskedPiecewiseRationalQuadraticAutoregressiveTransform
MASKED = nt.MaskedAffineAutoregressiveTransform
ACTIVATIONS = {
    "elu": nn.ELU,
    "tanh": nn.Tanh,
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, "tanh"),
    "silu": nn.SiLU,
    "selu": nn.SELU,
    "celu": partial(nn.CELU, 0.5),
    "mish": nn.Mish,
    "leaky": partial(nn.LeakyReLU, 0.2),
    "prelu": nn.PReLU,
    "softplus": partial(nn.Softplus, 2.0),
    "relu6": nn.ReLU6,
    "hardswish": nn.Hardswish,
    "sigmoid": nn.Sigmoid,
}

CASES = {
    **{f"sbi_{each}": sbi(each) for each in ("maf", "nsf", "maf_rqs", "zuko_maf", "zuko_nsf")},
    **{f"sbi_{each}_1d": sbi(each, features=1) for each in ("maf", "nsf", "zuko_nsf")},
    "sbi_nsf_embedded": sbi(
        "nsf",
        hidden_features=8,
        num_transforms=2,
        num_bins=4,
        embedding_net=FCEmbedding(4, 3, 3, 7),
    ),
    "sbi_maf_summary": sbi("maf", hidden_features=7, num_transforms=2, embedding_net=Summary(4)),
    "sbi_maf_batch_norm": sbi("maf", use_batch_norm=True, dropout_probability=0.1),
    "sbi_nsf_batch_norm": sbi("nsf", features=6, use_batch_norm=True, num_blocks=3),
    "sbi_zuko_layer_norm": sbi("zuko_maf", embedding_net=FCEmbedding(4, enable_layer_norm=True)),
    "sbi_raw": sbi("maf_rqs", data="normal", z_score_theta="none", z_score_x="structured"),
    **{
        f"sbi_{each}_bounded": sbi(
            each, data="unit", z_score_theta="transform_to_unconstrained", x_dist=BOX
        )
        for each in ("nsf", "zuko_nsf")
    },
    "sbi_likelihood": Case(lambda x, c: likelihood_nn("maf")(c, x), 8, 5, "units"),
    "zuko_realnvp": of_zuko(zuko.flows.RealNVP, 5, 2),
    "zuko_nice_drawn": of_zuko(zuko.flows.NICE, 6, randmask=True, normalize=True),
    "zuko_maf": of_zuko(zuko.flows.MAF, hidden_features=(64, 64)),
    "zuko_maf_drawn": of_zuko(zuko.flows.MAF, 5, 1, randperm=True, passes=3),
    "zuko_maf_narrow": of_zuko(zuko.flows.MAF, 20, passes=2, hidden_features=[5]),
    "zuko_nsf": of_zuko(zuko.flows.NSF, 4, 2, bins=5, slope=1e-4),
    "zuko_ncsf": of_zuko(zuko.flows.NCSF, 3, 2, "angles", bins=4, transforms=2),
    "zuko_residual": of_zuko(zuko.flows.NSF, 3, 2, residual=True, hidden_features=(8, 8, 6)),
    "zuko_one_feature": of_zuko(zuko.flows.NSF, 1),
    "zuko_one_feature_given": of_zuko(zuko.flows.MAF, 1, 3),
    "zuko_one_angle": of_zuko(zuko.flows.NCSF, 1, data="angles"),
    "zuko_shared": Case(zuko_shared, 4, 2),
    "zuko_by_hand": Case(zuko_by_hand, 3, 2),
    **{
        f"zuko_{name}": of_zuko(
            zuko.flows.MAF, 3, transforms=1, activation=each, hidden_features=[9]
        )
        for name, each in ACTIVATIONS.items()
    },
    "nflows_realnvp": made_by(
        nflows.flows.SimpleRealNVP,
        *(3, 10, 3, 2),
        batch_norm_within_layers=True,
        batch_norm_between_layers=True,
    ),
    "nflows_maf": made_by(nflows.flows.MaskedAutoregressiveFlow, 3, 10, 3, 2),
    "nflows_random_masks": made_by(
        nflows.flows.MaskedAutoregressiveFlow, 5, 12, 2, 2, False, True, True, n=5
    ),
    "nflows_given": of_nflows(
        lambda: [
            MASKED(4, 9, 3, use_batch_norm=True),
            nt.LULinear(4, identity_init=False),
            RQ_MASKED(4, 9, 3, 3, "linear", 2.5, 1, False, activation=torch.tanh),
            nt.AffineCouplingTransform(MASK, resnet(3, activation=functional.gelu)),
        ],
        context=2,
        base=lambda: nd.ConditionalDiagonalNormal([4], nn.Linear(3, 8)),
        embedding=lambda: nn.Linear(2, 3),
    ),
    "nflows_logit": of_nflows(
        lambda: [
            nt.Logit(temperature=2.0),
            nt.ActNorm(4),
            RQ_COUPLING(MASK, resnet(), 5, "linear", 3.0, True, min_bin_width=0.01),
            nt.LeakyReLU(0.3),
        ],
        data="unit",
    ),
    "nflows_box": of_nflows(
        lambda: [
            nt.PointwiseAffineTransform(0.1, 0.8),
            RQ_COUPLING(MASK, resnet(), 5),
            nt.Logit(),
            nt.AdditiveCouplingTransform(MASK, resnet()),
        ],
        data="unit",
    ),
    "nflows_spline_between_sigmoids": of_nflows(
        lambda: [nt.CompositeCDFTransform(nt.Sigmoid(), nt.PiecewiseRationalQuadraticCDF([4]))]
    ),
    "nflows_linear": of_nflows(
        lambda: [
            nt.SVDLinear(4, 2),
            nt.QRLinear(4, 2),
            nt.NaiveLinear(4, orthogonal_initialization=False),
            nt.HouseholderSequence(4, 3),
            nt.InverseTransform(MASKED(4, 8)),
        ],
        base=lambda: nd.DiagonalNormal([4]),
    ),
    "nflows_one_feature": of_nflows(lambda: [MASKED(1, 6), RQ_MASKED(1, 6, tails="linear")], 1),
    "glasflow_realnvp": made_by(glasflow.RealNVP, 3, 2, n_neurons=8),
    "glasflow_realnvp_given": made_by(
        glasflow.RealNVP,
        *(3, 3, 2),
        given=2,
        linear_transform="lu",
        batch_norm_between_transforms=True,
        scale_activation="log3",
    ),
    "glasflow_nsf": made_by(glasflow.CouplingNSF, 3, 3, 2, given=2, linear_transform="permutation"),
    "glasflow_uniform": made_by(glasflow.CouplingNSF, 3, 2, data="unit", distribution="uniform"),
    "glasflow_maf": made_by(glasflow.flows.MaskedAffineAutoregressiveFlow, 3, 2, 2, given=2),
    "nessai_realnvp": made_by(nessai.flows.RealNVP, 3, 8, 4, 2),
    "nessai_mlp": made_by(
        nessai.flows.RealNVP,
        *(3, 8, 2, 2),
        data="unit",
        net="mlp",
        activation=silu,
        pre_transform="logit",
        distribution=MultivariateNormal([3], var=2),
    ),
    "nessai_nsf": made_by(nessai.flows.NeuralSplineFlow, 3, 8, 2, 2),
    "nessai_maf": made_by(nessai.flows.MaskedAutoregressiveFlow, 3, 8, 2, 2),
    "normflows_blocks": of_normflows(normflows_blocks),
    "normflows_masked": of_normflows(normflows_masked),
    "normflows_splines": of_normflows(
        lambda: [
            nf.flows.CoupledRationalQuadraticSpline(3, 1, 8, num_bins=4),
            nf.flows.LULinearPermute(3),
            nf.flows.AutoregressiveRationalQuadraticSpline(3, 1, 8, num_bins=4, permute_mask=True),
        ]
    ),
    "normflows_given": of_normflows(
        lambda: [
            nf.flows.AutoregressiveRationalQuadraticSpline(3, 2, 16, 2),
            nf.flows.LULinearPermute(3),
            nf.flows.CoupledRationalQuadraticSpline(3, 2, 16, 2, reverse_mask=True),
            nf.flows.MaskedAffineAutoregressive(3, 8, 2),
        ],
        context=2,
        base=lambda: nf.distributions.base.ConditionalDiagGaussian(3, nf.nets.MLP([2, 5, 6])),
    ),
    "freia_hard": freia(5, 2, [GIVEN, {}, None, GIVEN], nn.LeakyReLU),
    "freia_soft": freia(4, 0, 4 * [SOFT]),
    "freia_learned": freia(
        4, 0, [{"learned_householder_permutation": 2, "global_affine_type": "EXP"}]
    ),
}
