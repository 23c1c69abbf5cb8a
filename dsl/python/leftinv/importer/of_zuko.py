"""Reads zuko's flows."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from leftinv.importer import layers
from leftinv.importer.classes import class_of, is_a
from leftinv.importer.laws import Law, affine_type, short, zuko_slope
from leftinv.importer.layers import Layer
from leftinv.importer.reader import Base, Flow, Foreign, Map, Reader, indices
from leftinv.importer.steps import spelled
from leftinv.importer.torch_transforms import fixed_transform

UNCONDITIONAL = "Unconditional", "UnconditionalTransform"


def law_of(reader: Reader, block: Foreign) -> Law:
    scalar = block.univariate(*(torch.ones(shape) for shape in block.shapes))
    parts = scalar.transforms if is_a(scalar, "zuko", "ComposedTransform") else [scalar]
    *before, last = parts
    name = None
    if not before and is_a(last, "zuko", "AdditiveTransform"):
        name = "Inverted<Additive>"
    elif not before and is_a(last, "zuko", "MonotonicAffineTransform"):
        name = affine_type(lambda raw: block.univariate(0 * raw, raw)(torch.ones_like(raw)))
    elif is_a(last, "zuko", "MonotonicRQSTransform"):
        reader.require_bins(block, last.bins)
        bound, slope = float(last.horizontal[-1]), zuko_slope(math.log(last.derivatives[1]))
        turns = len(before) == 1 and is_a(before[0], "zuko", "CircularShiftTransform")
        if turns and math.isclose(bound, math.pi):
            name = spelled("ZukoCircularSpline", last.bins, *([] if slope == 1e-3 else [slope]))
        elif not before:
            usual = slope == 1e-3 and short(bound) == "5"
            name = spelled("ZukoSpline", last.bins, *([] if usual else [short(bound), slope]))
    if name is None:
        found = " and ".join(map(class_of, parts))
        raise reader.refusal(block, "an affine map or a rational-quadratic spline", found)
    return Law(name, range(block.total), by_feature=True)


def blocks_in(t: Foreign, back: bool = False) -> Iterator[tuple[Foreign, bool]]:
    """From the data to the latent, each with whether its inverse is applied."""
    if is_a(t, "zuko", "LazyComposedTransform"):
        for each in reversed(t.transforms) if back else t.transforms:
            yield from blocks_in(each, back)
    elif is_a(t, "zuko", "LazyInverse"):
        yield from blocks_in(t.transform, not back)
    else:
        yield t, back


def were_drawn(blocks: list[Foreign]) -> bool:
    """Whether masks or orders are other than the alternating ones that zuko's flows start with."""
    masks = [each.mask for each in blocks if is_a(each, "zuko", "GeneralCouplingTransform")]
    orders = [each.order for each in blocks if getattr(each, "order", None) is not None]
    return any(
        (indices(mask) == (np.arange(len(mask)) + i) % 2).any() for i, mask in enumerate(masks)
    ) or any((np.diff(indices(order)) * (-1) ** i < 0).any() for i, order in enumerate(orders))


def hyper_of(block: Foreign) -> Map:
    return lambda x, c: block.hyper(x if c is None else torch.cat([x, c], 1))


def conditioned(reader: Reader, block: Foreign, drawn: bool) -> list[Layer]:
    if is_a(block, "zuko", "GeneralCouplingTransform"):
        kept = np.flatnonzero(indices(block.mask))
        split = spelled("KeepFirst", len(kept)) if drawn else None
        made = reader.coupling(block, law_of(reader, block), hyper_of(block), kept, split)
        return reader.kept_first(kept, made) if drawn else made
    if is_a(block, "zuko", "MaskedAutoregressiveTransform"):
        ranks = None if block.order is None else indices(block.order)
        return reader.autoregressive(block, law_of(reader, block), hyper_of(block), ranks, drawn)
    if not is_a(block, "zuko", "ElementWiseTransform"):
        raise reader.refusal(
            block, "a coupling, an autoregressive block or an unconditional transform"
        )

    def net(x: Tensor, c: Tensor | None) -> Tensor:
        if c is not None:
            return block.hyper(c)
        own = torch.cat([each.reshape(reader.features, -1) for each in block.phi], 1)
        return own.flatten().expand(len(x), -1)

    return reader.elementwise(block, law_of(reader, block), net, reader.features)


def base_of(reader: Reader, lazy: Foreign) -> Base:
    if not is_a(lazy, "zuko", "Unconditional", "UnconditionalDistribution"):
        raise reader.refusal(lazy, "an unconditional normal or uniform base")
    each = lazy()
    while is_a(each, "torch", "Independent"):
        each = each.base_dist
    if is_a(each, "torch", "Uniform"):
        return reader.uniform(lazy, each.low, each.high)
    if not is_a(each, "torch", "Normal"):
        raise reader.refusal(lazy, "a normal or uniform base", class_of(each))
    is_standard = not each.loc.any() and (each.scale == 1).all()
    return Base() if is_standard else reader.normal(lazy, each.loc, each.scale)


def read(reader: Reader, flow: Foreign) -> Flow:
    blocks = list(blocks_in(flow.transform))
    drawn = were_drawn([block for block, _ in blocks])
    made: list[Layer] = []
    for block, back in blocks:
        if is_a(block, "zuko", *UNCONDITIONAL) or is_a(block, "sbi", "ZukoStandardizingTransform"):
            made[:0] = fixed_transform(reader, block, block(), back)
        else:
            each = conditioned(reader, block, drawn)
            made[:0] = layers.inverse(each) if back else each
    return Flow(
        base_of(reader, flow.base),
        made,
        log_prob=lambda x, c: flow(c).log_prob(x),
        to_latent=lambda x, c: flow(c).transform(x),
        to_data=lambda z, c: flow(c).transform.inv(z),
    )
