"""Reads the flows of normflows. They run from the latent to the data, as ours do."""

import numpy as np
import torch
from torch import Tensor

from leftinv.importer import layers, of_nflows
from leftinv.importer.classes import is_a
from leftinv.importer.laws import Law
from leftinv.importer.layers import Layer
from leftinv.importer.reader import Base, Flow, Foreign, Map, Reader, indices

SHIFT = 'symbols::conditioned<"t">'
SQUASHED = 'sigmoid(symbols::conditioned<"s"> + 2)'
SCALE_MAPS = {
    "exp": "ExpAffine",
    "sigmoid": f"Law<{SHIFT} + symbols::x / {SQUASHED}>",
    "sigmoid_inv": f"Law<{SHIFT} + symbols::x * {SQUASHED}>",
}


def coupling_block(reader: Reader, block: Foreign) -> list[Layer]:
    split, inner, _ = block.flows
    kept = indices(split(torch.arange(reader.features)[None])[0][0][0])
    if not inner.scale:
        law = Law("Additive", [0], by_feature=True)
    elif inner.scale_map in SCALE_MAPS:
        law = Law(SCALE_MAPS[inner.scale_map], [0, 1], by_feature=True)
    else:
        raise reader.refusal(
            inner, f"one of the scale maps {', '.join(SCALE_MAPS)}", inner.scale_map
        )
    return reader.coupling(block, law, lambda x, _: inner.param_map(x), kept)


def masked_affine(reader: Reader, block: Foreign) -> list[Layer]:
    """It has one net for the scale and one for the shift, so it is two couplings."""
    kept, changed = np.flatnonzero(indices(block.b)), np.flatnonzero(1 - indices(block.b))
    places = np.argsort(np.concatenate([kept, changed]))

    def through(net: Foreign) -> Map:
        def of_kept(x: Tensor, _: Tensor | None) -> Tensor:
            whole = torch.cat([x, torch.zeros(len(x), len(changed))], 1)[:, places]
            return net(whole)[:, changed]

        return of_kept

    made = []
    for name, net in ("ExpScale", block.s), ("Additive", block.t):
        if net is not torch.zeros_like:
            made += reader.coupling(block, Law(name, [0], by_feature=True), through(net), kept)
    return made


def layers_of(reader: Reader, t: Foreign) -> list[Layer]:
    def to_latent(x: Tensor) -> Tensor:
        return t.inverse(x)[0]

    if is_a(t, "normflows", "Composite"):
        return [layer for each in t._flows for layer in layers_of(reader, each)]
    if is_a(t, "normflows", "Reverse"):
        return layers.inverse(layers_of(reader, t.flow))
    if is_a(t, "normflows", "ActNorm") and not t.data_dep_init_done:
        raise reader.refusal(t, "a scale that data have set", "that the flow has not yet seen any")
    if is_a(t, "normflows", "AffineConstFlow"):
        return reader.diagonal(t, to_latent)
    if is_a(t, "normflows", "Permute"):
        return reader.permutation(to_latent)
    if is_a(t, "normflows", "LULinearPermute", "InvertibleAffine"):
        return reader.linear(t, to_latent)
    if is_a(t, "normflows", "AffineCouplingBlock"):
        return coupling_block(reader, t)
    if is_a(t, "normflows", "MaskedAffineFlow"):
        return masked_affine(reader, t)
    if is_a(t, "normflows", "MaskedAffineAutoregressive"):
        return layers.inverse(of_nflows.masked_affine(reader, t))
    if is_a(t, "normflows", "CoupledRationalQuadraticSpline"):
        return of_nflows.spline_coupling(reader, t.prqct)
    if is_a(t, "normflows", "AutoregressiveRationalQuadraticSpline"):
        return of_nflows.masked_spline(reader, t.mprqat)
    raise reader.refusal(t, "an affine or rational-quadratic block, a linear map or an ActNorm")


def base_of(reader: Reader, base: Foreign) -> Base:
    if is_a(base, "normflows", "DiagGaussian"):
        return reader.normal(base, base.loc, base.log_scale.exp() * (base.temperature or 1))
    if is_a(base, "normflows", "ConditionalDiagGaussian"):
        return reader.encoded_normal(base, base.context_encoder)
    if is_a(base, "normflows", "Uniform"):
        return reader.uniform(base, base.low, base.high)
    raise reader.refusal(base, "a diagonal normal or a uniform base")


def read(reader: Reader, flow: Foreign) -> Flow:
    def calling(method: Foreign) -> Map:
        return lambda x, c: method(x) if c is None else method(x, c)

    return Flow(
        base_of(reader, flow.q0),
        [layer for each in flow.flows for layer in layers_of(reader, each)],
        log_prob=calling(flow.log_prob),
        to_latent=calling(flow.inverse),
        to_data=calling(flow),
    )
