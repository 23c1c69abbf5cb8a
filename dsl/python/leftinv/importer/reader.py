"""What the readers of all libraries share: it turns their blocks into layers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from leftinv.importer import layers
from leftinv.importer.activations import Function
from leftinv.importer.classes import Places
from leftinv.importer.degrees import arrange, earliest_ranks
from leftinv.importer.laws import Law
from leftinv.importer.layers import Layer
from leftinv.importer.steps import Dense, Indices, Network, Select, Step, real, spelled
from leftinv.importer.tracer import HUGE, ROWS, numbers, selection, trace

Foreign = Any  # an object of a library that is not imported
Map = Callable[[Tensor, Tensor | None], Tensor]  # of rows and their context


@dataclass
class Base:
    """Its layers take our base to theirs, and `standardise` takes their latents to ours."""

    layers: list[Layer] = field(default_factory=list)
    standardise: Map = lambda z, _: z


@dataclass
class Flow:
    """Only `log_prob` takes the context as users give it; the others take it embedded."""

    base: Base
    layers: list[Layer]
    log_prob: Map
    to_latent: Map
    to_data: Map


def indices(tensor: Tensor) -> Indices:
    return numbers(tensor).astype(np.int64)


class Reader(Places):
    def __init__(self, root: nn.Module, features: int, context_shape: Sequence[int] | None) -> None:
        super().__init__(root)
        self.features = features
        self.context_shape = context_shape
        self.context = 0 if context_shape is None else int(np.prod(context_shape))
        self.head: list[Layer] = [layers.context(self.context, [])] if self.context else []
        self.embedded: Function = lambda c: c.flatten(1)
        self.clamps: list[Foreign] = []  # those whose `eps` cuts off the ends of (0, 1)

    def embed(self, embedding: nn.Module) -> None:
        """From here on, conditioners read the context through this network."""
        if (shape := self.context_shape) is None:
            return
        self.embedded = lambda c: embedding(c.reshape(len(c), *shape)).flatten(1)
        steps = trace(self, embedding, lambda c, _: self.embedded(c), self.context, 0)
        self.head = [layers.context(self.context, steps)]
        self.context = self.embedded(torch.ones(ROWS, self.context)).shape[1]

    def require_bins(self, module: Foreign, bins: int) -> None:
        if not 2 <= bins <= 32:
            raise self.refusal(module, "a spline of 2 to 32 bins", f"one of {bins}")

    def diagonal(self, module: Foreign, to_latent: Function) -> list[Layer]:
        select = selection(to_latent, (ROWS, self.features))
        if select is None or not select.is_diagonal or not select.scale.all():
            raise self.refusal(
                module, "a finite scale other than 0 and a shift for each feature", "other"
            )
        spread, centre = 1 / select.scale, -select.offset / select.scale
        if (spread > 0).all():
            return [layers.act_norm(spread, centre)]
        signs = layers.orthogonal(np.diag(np.sign(spread)))
        return [signs, layers.act_norm(np.abs(spread), centre)]

    def matrix(self, to_latent: Function) -> Dense:
        bias = numbers(to_latent(torch.zeros(1, self.features)))[0]
        return Dense((numbers(to_latent(HUGE * torch.eye(self.features))) - bias).T / HUGE, bias)

    def linear(self, module: Foreign, to_latent: Function) -> list[Layer]:
        theirs = self.matrix(to_latent)
        if not np.isfinite(theirs.weight).all() or np.linalg.slogdet(theirs.weight)[0] == 0:
            raise self.refusal(module, "a finite, invertible matrix", "another")
        weight = np.linalg.inv(theirs.weight).astype(np.float64)
        return layers.linear(weight, -weight @ theirs.bias)

    def permutation(self, to_latent: Function) -> list[Layer]:
        return [layers.permute(np.argmax(self.matrix(to_latent).weight, axis=0))]

    def coupling(
        self, module: Foreign, law: Law, net: Map, kept: Indices, split: str | None = None
    ) -> list[Layer]:
        """`net` reads the kept features. A `split` names them after a move to the front."""
        changed = self.features - len(kept)
        if len(kept) == 0:
            return self.elementwise(module, law, lambda x, c: net(x[:, :0], c), changed)
        steps = [*trace(self, module, net, len(kept), self.context), law.selection(changed)]
        split = split or layers.split_type(kept, self.features)
        return [layers.conditioned("Coupling", self.features, law.cpp, Network.of(steps), split)]

    def kept_first(self, kept: Indices, inner: list[Layer]) -> list[Layer]:
        rest = np.setdiff1d(np.arange(self.features), kept)
        return layers.reordered(np.concatenate([kept, rest]), inner)

    def elementwise(self, module: Foreign, law: Law, net: Map, features: int) -> list[Layer]:
        """`net` reads at most the context."""
        return self.autoregressive(module, law, net, np.zeros(features, np.int64))

    def autoregressive(
        self, module: Foreign, law: Law, net: Map, ranks: Indices | None, drawn: bool = False
    ) -> list[Layer]:
        """Ranks that were `drawn` stay out of the type. If None, they follow from the weights."""
        n = self.features if ranks is None else len(ranks)
        steps: list[Step]
        if ranks is not None and not ranks.any() and self.context == 0:
            constants = numbers(net(torch.zeros(ROWS, n), None))[0].ravel()
            steps = [Dense(np.zeros((len(constants), n)), constants), law.selection(n)]
        else:
            steps = [*trace(self, module, net, n, self.context), law.selection(n)]
        network = Network.of(steps)
        ranks = earliest_ranks(network, n) if ranks is None else ranks
        ranks = np.unique(ranks, return_inverse=True)[1]
        order = np.argsort(ranks, kind="stable") if drawn else np.arange(n)
        first, last = network.maps[0], network.maps[-1]
        first.weight = first.weight[:, [*order, *range(n, n + self.context)]]
        rows = np.arange(len(last.bias)).reshape(-1, n)[:, order].ravel()
        network.steps[-1] = Select.of(len(rows), rows).after(last)
        if not arrange(network, ranks[order]):
            raise self.refusal(
                module, "outputs that read only earlier features", "one that does not"
            )
        part = layers.order_type(ranks[order])
        layer = layers.conditioned("Autoregressive", n, law.cpp, network, part)
        return layers.reordered(order, [layer]) if drawn else [layer]

    def normal(self, module: Foreign, mean: Tensor | float, deviation: Tensor | float) -> Base:
        def standard(z: Tensor) -> Tensor:
            return (z - mean) / deviation

        return Base(self.diagonal(module, standard), lambda z, _: standard(z))

    def encoded_normal(self, module: Foreign, encoder: Function) -> Base:
        """The encoder gives the means and then the logarithms of the deviations."""
        if self.context == 0:
            raise self.refusal(module, "a context", "none")

        def standardise(z: Tensor, c: Tensor | None) -> Tensor:
            mean, log_deviation = encoder(c).chunk(2, 1)
            return (z - mean) / log_deviation.exp()

        law = Law("ExpAffine", [0, 1], by_feature=False)
        made = self.elementwise(module, law, lambda _, c: encoder(c), self.features)
        return Base(made, standardise)

    def uniform(self, module: Foreign, low: Tensor, high: Tensor) -> Base:
        if low.min() != low.max() or high.min() != high.max():
            raise self.refusal(module, "the same bounds for all features", "several")
        a, b = float(low.min()), float(high.min())
        if max(abs(a + np.pi), abs(b - np.pi)) < 2e-5:  # zuko leaves a margin of 1e-5
            support = "angles"
        else:
            support = "" if (a, b) == (0, 1) else f"Interval::closed({real(a)}, {real(b)})"
        return Base([Layer(spelled("Base", spelled("Uniform", support)))])
