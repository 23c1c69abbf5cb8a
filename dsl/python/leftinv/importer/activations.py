"""Names a function of one number by its values, however the module spells it."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn import functional

from leftinv.importer.steps import real, spelled

Function = Callable[[Tensor], Tensor]

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


def agree(found: Tensor, wanted: Tensor) -> bool:
    """Loose enough for softplus, which PyTorch makes linear from 20 on."""
    return bool(found.shape == wanted.shape and found.allclose(wanted, rtol=1e-8, atol=1e-9))


def formula(text: str) -> str:
    return spelled("Elementwise", text.replace("X", "symbols::x"))


def candidates(at: Callable[[float], float]) -> Iterator[tuple[str, Function]]:
    """Constants are read off the function's values `at` a few points."""
    yield "ReLU", functional.relu
    yield "Tanh", torch.tanh
    yield "Sigmoid", torch.sigmoid
    yield "SiLU", functional.silu
    yield "GELU", functional.gelu
    yield "Softplus", functional.softplus
    yield "Softsign", functional.softsign
    yield formula("X * tanh(softplus(X))"), functional.mish
    yield formula("-softplus(-X)"), functional.logsigmoid
    yield formula("X - tanh(X)"), functional.tanhshrink
    yield formula("sin(X)"), torch.sin
    yield formula("exp(X)"), torch.exp
    yield formula("(rectify(X + 3) - rectify(X - 3)) / 6"), functional.hardsigmoid
    yield formula("X * (rectify(X + 3) - rectify(X - 3)) / 6"), functional.hardswish
    yield (
        formula(f"0.5 * X * (1 + tanh({math.sqrt(2 / math.pi)} * X * (1 + 0.044715 * square(X))))"),
        lambda x: functional.gelu(x, approximate="tanh"),
    )
    yield formula(f"{SELU_SCALE} * if_less(X, 0, {SELU_ALPHA} * expm1(X), X)"), functional.selu

    slope, low, high = -at(-1), at(-1e9), at(1e9)
    leaky = formula(f"if_less(X, 0, {real(slope)} * X, X)")
    yield (
        spelled("LeakyReLU", real(slope)) if slope > 0 else leaky,
        lambda x: functional.leaky_relu(x, slope),
    )
    if low < 0:
        yield spelled("ELU", real(-low)), lambda x: functional.elu(x, -low)
        yield (
            formula(f"if_less(X, 0, {real(-low)} * expm1(X / {real(-low)}), X)"),
            lambda x: functional.celu(x, -low),
        )
    if -1e8 < low < high < 1e8:
        a, b = real(low), real(high)
        yield formula(f"{a} + rectify(X - {a}) - rectify(X - {b})"), lambda x: x.clamp(low, high)
    if at(0) > 0:
        beta = math.log(2) / at(0)
        yield (
            formula(f"softplus({real(beta)} * X) / {real(beta)}"),
            lambda x: functional.softplus(x, beta),
        )


def activation_type(function: Function, points: Tensor) -> str | None:
    def at(number: float) -> float:
        return float(function(torch.full_like(points, number)).flatten()[0])

    values = function(points)
    if values.shape != points.shape:
        return None
    return next((name for name, known in candidates(at) if agree(values, known(points))), None)
