"""Reads FrEIA's SequenceINN. It has no base of its own, and gets the standard normal."""

import math

import numpy as np
import torch
from torch import Tensor

from leftinv.importer import layers
from leftinv.importer.classes import is_a
from leftinv.importer.laws import Law, affine_type
from leftinv.importer.layers import Layer
from leftinv.importer.reader import Base, Flow, Foreign, Reader
from leftinv.importer.steps import spelled


def all_in_one(reader: Reader, block: Foreign) -> list[Layer]:
    """From the data: a coupling, a scale and a shift for each feature, and a rotation."""
    if block.GIN or block.reverse_pre_permute:
        raise reader.refusal(block, "neither gin_block nor reverse_permutation", "one of them")
    kept, changed = block.splits

    def scale(raw: Tensor) -> Tensor:
        given = torch.stack([raw, 0 * raw], 1)
        return block._affine(torch.ones(len(raw), 1), given)[0][:, 0]

    def net(x: Tensor, c: Tensor | None) -> Tensor:
        given = torch.cat([x, c], 1) if block.conditional and c is not None else x
        return block.subnet(given)

    name = affine_type(scale)
    if name is None or not name.startswith("Freia"):
        raise reader.refusal(block, "a scale that tanh clamps", "another")
    law = Law(name, [0, 1], by_feature=False)
    coupling = reader.coupling(block, law, net, np.arange(kept), spelled("KeepFirst", kept))
    factor = block.global_scale_activation(block.global_scale)
    scaling = reader.diagonal(block, lambda x: x * factor + block.global_offset)
    q = reader.matrix(lambda v: block._permute((v - block.global_offset) / factor)[0]).weight
    permutes = np.count_nonzero(np.abs(q) > 1e-12) == kept + changed
    turn = layers.permute(np.argmax(q, axis=0)) if permutes else layers.orthogonal(q.T)
    return [turn, *scaling, *coupling]


def layers_of(reader: Reader, block: Foreign) -> list[Layer]:
    if is_a(block, "FrEIA", "AllInOneBlock"):
        return all_in_one(reader, block)
    if is_a(block, "FrEIA", "PermuteRandom"):
        return reader.permutation(lambda x: block([x])[0][0])
    raise reader.refusal(block, "an AllInOneBlock or a PermuteRandom")


def read(reader: Reader, inn: Foreign) -> Flow:
    if any(inn.conditions):
        raise reader.refusal(inn, "one condition, with the index 0", "several")
    if len(inn.shapes[0]) != 1:
        raise reader.refusal(inn, "a flow on vectors", f"one on the shape {inn.shapes[0]}")

    def log_prob(x: Tensor, c: Tensor | None) -> Tensor:
        z, log_det = inn(x, [c])
        return log_det - (single(z) ** 2 + math.log(2 * math.pi)).sum(1) / 2

    def single(z: Foreign) -> Tensor:
        return z[0] if inn.force_tuple_output else z

    # A learned rotation exists only after a call.
    log_prob(torch.zeros(2, reader.features), torch.zeros(2, reader.context))
    parts = [layers_of(reader, block) for block in inn.module_list]
    return Flow(
        Base(),
        [layer for part in reversed(parts) for layer in part],
        log_prob=log_prob,
        to_latent=lambda x, c: single(inn(x, [c])[0]),
        to_data=lambda z, c: single(inn(z, [c], rev=True)[0]),
    )
