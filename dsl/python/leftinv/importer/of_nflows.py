"""Reads the flows of nflows, and of glasflow and nessai, which are made of its transforms.

normflows has copies of its splines and masked layers, and shares their readers.
"""

import math

import numpy as np
import torch
from torch import Tensor

from leftinv.importer import layers
from leftinv.importer.activations import Function
from leftinv.importer.classes import is_a
from leftinv.importer.laws import Law, affine_type, short
from leftinv.importer.layers import Layer
from leftinv.importer.reader import Base, Flow, Foreign, Reader, indices
from leftinv.importer.steps import real, spelled
from leftinv.importer.torch_transforms import fixed_transform

DIAGONAL = "BatchNorm", "ActNorm", "PointwiseAffineTransform", "AffineTransform"


def spline_law(reader: Reader, block: Foreign, bins: int, net: Foreign = None) -> Law:
    """Widths and heights are divided by the root of the net's width, if it tells that."""
    if block.tails not in ("linear", None) or torch.is_tensor(block.tail_bound):
        found = f"tails={block.tails!r} and tail_bound={block.tail_bound}"
        raise reader.refusal(block, "linear tails at one bound, or none", found)
    reader.require_bins(block, bins)
    where = spelled("OnLine", short(block.tail_bound)) if block.tails else "OnUnitInterval"
    floors = [block.min_bin_width, block.min_bin_height, block.min_derivative]
    name = spelled(
        "NflowsSpline", bins, where, *([] if floors == [1e-3] * 3 else map(real, floors))
    )
    slopes = bins - 1 if block.tails else bins + 1
    width = getattr(net, "hidden_features", getattr(net, "hidden_channels", 1))
    factors = [1 / math.sqrt(width)] * (2 * bins) + [1.0] * slopes
    return Law(name, range(len(factors)), by_feature=True, factors=factors)


def scale_type(reader: Reader, block: Foreign, scale: Function) -> str:
    name = affine_type(scale)
    if name is None or name.startswith("Freia"):
        raise reader.refusal(block, "one of the usual scale activations", "another")
    return name


def unconditional_spline(reader: Reader, block: Foreign) -> list[Layer]:
    if not any(
        is_a(block, each, "PiecewiseRationalQuadraticCDF") for each in ("nflows", "normflows")
    ):
        raise reader.refusal(block, "a rational-quadratic spline")
    parts = block.unnormalized_widths, block.unnormalized_heights, block.unnormalized_derivatives
    own = torch.cat(parts, -1)
    law = spline_law(reader, block, parts[0].shape[-1])
    return reader.elementwise(block, law, lambda x, _: own.flatten().expand(len(x), -1), len(own))


def coupling(reader: Reader, block: Foreign, law: Law) -> list[Layer]:
    kept = indices(block.identity_features)
    if block.unconditional_transform is None:
        return reader.coupling(block, law, block.transform_net, kept)
    [own] = unconditional_spline(reader, block.unconditional_transform)
    on_kept = Layer(spelled("OnFirst", len(kept), own.cpp), own.blocks)
    rest = reader.coupling(block, law, block.transform_net, kept, spelled("KeepFirst", len(kept)))
    return reader.kept_first(kept, [on_kept, *rest])


def spline_coupling(reader: Reader, block: Foreign) -> list[Layer]:
    return coupling(reader, block, spline_law(reader, block, block.num_bins, block.transform_net))


def affine_coupling(reader: Reader, block: Foreign) -> list[Layer]:
    def scale(raw: Tensor) -> Tensor:
        given = raw[:, None].expand(-1, 2 * block.num_transform_features)
        return block._scale_and_shift(given)[0][:, 0]

    return coupling(reader, block, Law(scale_type(reader, block, scale), [0, 1], by_feature=False))


def masked(reader: Reader, block: Foreign, law: Law) -> list[Layer]:
    net = block.autoregressive_net
    degrees = indices(net.final_layer.degrees).reshape(-1, len(law.roles))[:, 0]
    ranks = degrees[-reader.features :]  # sbi puts a dummy feature first
    drawn = bool((np.diff(ranks) < 0).any())
    return reader.autoregressive(block, law, net, ranks - ranks.min(), drawn)


def masked_spline(reader: Reader, block: Foreign) -> list[Layer]:
    return masked(
        reader, block, spline_law(reader, block, block.num_bins, block.autoregressive_net)
    )


def masked_affine(reader: Reader, block: Foreign) -> list[Layer]:
    def scale(raw: Tensor) -> Tensor:
        given = torch.stack([raw, 0 * raw], 1).repeat(1, reader.features)
        ones = torch.ones(len(raw), reader.features)
        return block._elementwise_forward(ones, given)[0][:, 0]

    return masked(reader, block, Law(scale_type(reader, block, scale), [1, 0], by_feature=True))


def nonlinear(reader: Reader, t: Foreign) -> list[Layer]:
    if is_a(t, "nflows", "AdditiveCouplingTransform"):
        return coupling(reader, t, Law("NflowsAdditive", [0], by_feature=False))
    if is_a(t, "nflows", "LeakyReLU"):
        return layers.inverse([Layer(spelled("LeakyReLU", real(t.negative_slope)))])
    readers = {
        "AffineCouplingTransform": affine_coupling,
        "PiecewiseRationalQuadraticCouplingTransform": spline_coupling,
        "MaskedAffineAutoregressiveTransform": masked_affine,
        "MaskedPiecewiseRationalQuadraticAutoregressiveTransform": masked_spline,
        "PiecewiseRationalQuadraticCDF": unconditional_spline,
    }
    for name, read_block in readers.items():
        if is_a(t, "nflows", name):
            return read_block(reader, t)
    raise reader.refusal(
        t, "an affine or rational-quadratic block, a linear map, a normalisation or a logit"
    )


def transform(reader: Reader, t: Foreign, back: bool = False) -> list[Layer]:
    """The flow applies t on its way to the latent, or if `back` its inverse."""

    def to_latent(x: Tensor) -> Tensor:
        return (t.inverse if back else t)(x, None)[0]

    if is_a(t, "nflows", "CompositeTransform"):
        parts = [transform(reader, each, back) for each in t._transforms]
        return [layer for part in (parts if back else reversed(parts)) for layer in part]
    if is_a(t, "nflows", "InverseTransform"):
        return transform(reader, t._transform, not back)
    if is_a(t, "sbi", "NFlowsTorchTransform"):
        return fixed_transform(reader, t, t._callable_transform.transform, back)
    if is_a(t, "nflows", "IdentityTransform"):
        return []
    if is_a(t, "nflows", "ReversePermutation"):
        return [Layer("Reverse")]
    if is_a(t, "nflows", "Permutation"):
        return reader.permutation(to_latent)
    if is_a(t, "nflows", *DIAGONAL) or is_a(t, "sbi", "StandardizingTransform"):
        return reader.diagonal(t, to_latent)
    if is_a(t, "nflows", "HouseholderSequence"):
        return [layers.orthogonal(reader.matrix(to_latent).weight.T)]
    if is_a(t, "nflows", "Linear"):
        return reader.linear(t, to_latent)
    if is_a(t, "nflows", "Sigmoid"):
        reader.clamps.append(t)
        heat = t.temperature
        scaling = [] if heat == 1 else reader.diagonal(t, lambda x: x / heat if back else x * heat)
        onto = [layers.onto(reader.features, "between(0, 1)")]
        return scaling + onto if back else layers.inverse(onto) + scaling
    made = nonlinear(reader, t)
    return layers.inverse(made) if back else made


def base_of(reader: Reader, base: Foreign) -> Base:
    if is_a(base, "nflows", "StandardNormal"):
        return Base()
    if is_a(base, "nflows", "DiagonalNormal"):
        return reader.normal(base, base.mean_, base.log_std_.exp())
    if is_a(base, "nflows", "ConditionalDiagonalNormal"):
        return reader.encoded_normal(base, base._context_encoder)
    if is_a(base, "nessai", "MultivariateNormal"):
        return reader.normal(base, 0, base._std)
    if is_a(base, "glasflow", "MultivariateUniform"):
        return reader.uniform(base, base.low, base.high)
    raise reader.refusal(base, "a normal or uniform base")


def read(reader: Reader, flow: Foreign) -> Flow:
    if is_a(flow, "nflows", "Flow"):
        reader.embed(flow._embedding_net)
    return Flow(
        base_of(reader, flow._distribution),
        transform(reader, flow._transform),
        log_prob=flow.log_prob,
        to_latent=lambda x, c: flow._transform(x, c)[0],
        to_data=lambda z, c: flow._transform.inverse(z, c)[0],
    )
