"""Names the scalar map of a block by its values, and says where its numbers are."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import softplus

from leftinv.importer.activations import Function, agree
from leftinv.importer.steps import Select, real, spelled


@dataclass
class Law:
    """The r-th number of our law is the library's number `roles[r]`, times `factors[r]`."""

    cpp: str
    roles: Sequence[int]
    by_feature: bool  # whether the numbers of one feature lie together; ours lie by role
    factors: Sequence[float] | float = 1.0

    def selection(self, features: int) -> Select:
        roles, feature = np.array(self.roles)[:, None], np.arange(features)
        index = feature * len(roles) + roles if self.by_feature else roles * features + feature
        select = Select.of(index.size, index.ravel())
        select.scale *= np.repeat(np.broadcast_to(self.factors, len(roles)), features)
        return select


def short(number: float) -> str:
    """For a template that takes a whole number too."""
    return real(number).removesuffix(".0")


def zuko_slope(clipped_one: float) -> float:
    """zuko clips v to v / (1 + |v / ln slope|)."""
    return float(f"{math.exp(-clipped_one / (1 - clipped_one)):.9g}")


def scales(scale: Function) -> Iterator[tuple[str, Function]]:
    yield "NflowsAffine", lambda raw: torch.sigmoid(raw + 2) + 1e-3
    yield "NflowsSoftplusAffine", lambda raw: softplus(raw) + 1e-3
    yield "GlasflowAffine", lambda raw: (softplus(raw) + 1e-3).clamp(max=3)
    yield "Inverted<ExpAffine>", torch.exp
    one, limit = scale(torch.tensor([1.0, 1e6])).log().tolist()
    if 0 < limit < 100:
        c = short(limit)
        yield spelled("GlasflowLogAffine", c), lambda raw: (limit * (raw / 2).tanh()).exp()
        yield spelled("FreiaAffine", c), lambda raw: (limit * (raw / 10).tanh()).exp()
        yield (
            spelled("FreiaDividedAffine", c),
            lambda raw: (limit * (raw / 10 / limit).tanh()).exp(),
        )
    if 0 < one < 0.99:
        slope = zuko_slope(one)
        yield (
            spelled("ZukoAffine", *([] if slope == 1e-3 else [slope])),
            lambda raw: (raw / (1 + (raw / math.log(slope)).abs())).exp(),
        )


def affine_type(scale: Function) -> str | None:
    """Of z = x scale(raw) + shift."""
    raw = torch.linspace(-40, 40, 161)
    return next((name for name, known in scales(scale) if agree(scale(raw), known(raw))), None)
