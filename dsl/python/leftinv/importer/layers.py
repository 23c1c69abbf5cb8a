"""Layers with their numbers. A list of them runs from the latent to the data, as a type does."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from leftinv.arrays import Array
from leftinv.importer.matrices import factors_of, fits_linear, orthogonal_blocks, triangles_of
from leftinv.importer.steps import (
    Activation,
    Dense,
    Indices,
    Network,
    Select,
    Step,
    blocks_of,
    folded,
    spelled,
)
from leftinv.model import Model

PERMUTE = "Permute<>"
BOUNDING = "Onto<", "Uniform<"
SIZED = "Coupling", "Autoregressive", "Linear", "Orthogonal", "Onto"  # they state the size


@dataclass
class Layer:
    cpp: str
    blocks: list[Array] = field(default_factory=list)


def permute(order: Indices) -> Layer:
    """y_i = x_order(i). The order is a block, so the type does not depend on what was drawn."""
    return Layer(PERMUTE, [order.astype(np.float64)])


def reordered(order: Indices, layers: list[Layer]) -> list[Layer]:
    """The layers see the features in this order."""
    return [permute(order), *layers, permute(np.argsort(order))]


def act_norm(spread: Array, centre: Array) -> Layer:
    """y = spread x + centre, in units that no later fit changes."""
    zeros = np.zeros(len(spread))
    return Layer("ActNorm", [zeros, zeros, centre, spread, np.ones(1)])


def orthogonal(q: Array) -> Layer:
    return Layer(spelled("Orthogonal", len(q)), orthogonal_blocks(q))


def linear(weight: Array, bias: Array) -> list[Layer]:
    """y = weight x + bias. A swap gives the determinant its sign, and an ActNorm extreme scales."""
    n = len(bias)
    if n == 1 and weight[0, 0] > 0:
        return [act_norm(weight[0], bias)]
    order = np.arange(n)
    if not fits_linear(weight):
        order[:2] = 1, 0
    reflectors, lower, upper = factors_of(weight[:, order])
    layers = [permute(order)]
    pivots = np.diag(upper)
    if np.abs(np.log(pivots)).max() > 5:
        layers.append(act_norm(pivots, np.zeros(n)))
        upper = upper / pivots
    return [*layers, Layer(spelled("Linear", n, n), [triangles_of(lower, upper), bias, reflectors])]


def inverse(layers: Sequence[Layer]) -> list[Layer]:
    inner = layers[0].cpp if len(layers) == 1 else spelled("Chain", *(each.cpp for each in layers))
    return [Layer(spelled("Inverse", inner), all_blocks(layers))]


def onto(features: int, domain: str) -> Layer:
    return Layer(spelled("Onto", spelled("Vec", features, f"symbols::{domain}")))


def split_type(kept: Indices, features: int) -> str:
    everything = list(range(features))
    named = {
        "KeepEven": everything[::2],
        "KeepOdd": everything[1::2],
        spelled("KeepFirst", len(kept)): everything[: len(kept)],
        spelled("KeepLast", len(kept)): everything[-len(kept) :],
    }
    return next((name for name in named if named[name] == kept.tolist()), spelled("Keep", *kept))


def order_type(ranks: Indices) -> str:
    rising = list(range(len(ranks)))
    named = {"FirstToLast": rising, "LastToFirst": rising[::-1], "AllAtOnce": [0] * len(ranks)}
    return next((name for name in named if named[name] == ranks.tolist()), spelled("Ranks", *ranks))


def conditioned(kind: str, features: int, law: str, network: Network, part: str) -> Layer:
    return Layer(spelled(kind, features, law, network.cpp, part), blocks_of(network.steps))


def context(size: int, steps: Sequence[Step]) -> Layer:
    """A leading standardisation goes into the Context's units, where float does not blur it."""
    units = Select.of(size, range(size))
    while steps and isinstance(steps[0], Select):
        if not steps[0].is_diagonal or (steps[0].scale <= 0).any():
            break
        units, steps = units.then(steps[0]), steps[1:]
    blocks = [-units.offset / units.scale, 1 / units.scale, np.ones(1)]
    if not steps:
        return Layer(spelled("Context", size), blocks)

    steps = [Select.of(size, range(size)), *steps]
    plain = folded(steps)
    names = [
        step.cpp if isinstance(step, Activation) else spelled("Linear", *step.weight.shape[::-1])
        for step in plain
        if isinstance(step, Activation | Dense)
    ]
    if len(names) == len(plain):
        return Layer(spelled("Context", size, spelled("Chain", *names)), blocks + blocks_of(plain))
    network = Network.of(steps)
    embedding = network.cpp + spelled("::Network", len(network.maps[-1].bias))
    return Layer(spelled("Context", size, embedding), blocks + blocks_of(network.steps))


def all_blocks(layers: Sequence[Layer]) -> list[Array]:
    return [block for layer in layers for block in layer.blocks]


def joined(layers: Sequence[Layer]) -> list[Layer]:
    """With neighbouring permutations as one."""
    done: list[Layer] = []
    for layer in layers:
        if done and done[-1].cpp == layer.cpp == PERMUTE:
            done[-1] = Layer(PERMUTE, [done[-1].blocks[0][layer.blocks[0].astype(np.int64)]])
        else:
            done.append(layer)
    return done


def with_repeats(names: list[str]) -> list[str]:
    done: list[str] = []
    while names:
        best_length, best_times = 1, 1
        for length in range(1, len(names) // 2 + 1):
            times = 1
            while names[times * length : (times + 1) * length] == names[:length]:
                times += 1
            if times > 1 and times * length > best_times * best_length:
                best_length, best_times = length, times
        part, names = names[:best_length], names[best_length * best_times :]
        done += [spelled("Repeat", best_times, *part)] if best_times > 1 else part
    return done


def flow_type(layers: Sequence[Layer]) -> str:
    """Bijective, unless a layer moves a bounded range: then it has a density on its image."""
    names = [layer.cpp for layer in layers]
    bounding = [i for i, name in enumerate(names) if any(word in name for word in BOUNDING)]
    keeping = (PERMUTE, "Reverse", "OnUnitInterval", "ZukoCircularSpline")
    later = names[bounding[0] + 1 :] if bounding else []
    fills = all(any(word in name for word in keeping) for name in later)
    return spelled("Bijective" if fills else "Injective", *with_repeats(names))


def model_of(layers: Sequence[Layer], features: int) -> Model:
    if not any(layer.cpp.startswith(SIZED) for layer in layers):
        layers = [*layers, Layer(spelled("On", spelled("Vec", features)))]
    model = Model(flow_type(layers))
    model.set_blocks(dict(zip(model.block_names(), all_blocks(layers), strict=True)))
    return model
