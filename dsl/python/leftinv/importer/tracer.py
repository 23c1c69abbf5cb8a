"""Follows a dense network through one call, and gives its steps.

Each operation is recognised by what it does to test values. So a user's own module is read as
readily as a library's, and a constant that changed between releases is found as it is.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from leftinv.arrays import Array
from leftinv.importer.activations import Function, activation_type
from leftinv.importer.classes import Places, is_a
from leftinv.importer.steps import (
    Activation,
    Dense,
    LayerNorm,
    Select,
    Side,
    Skip,
    Step,
    folded,
    spelled,
)

ROWS = 101
HUGE = 2.0**200  # beside it every offset rounds away, so a scale is read exactly

Path = tuple[Step, ...]  # from the network's input, which is the data and then the context


@dataclass
class Pair:
    """Two vectors side by side, on their way to a gate."""

    first: Path
    second: Path


@dataclass
class Unknown:
    """It matters only if it reaches the output: a hook may compute what it likes on the side."""

    module: nn.Module
    operation: str


Value = Path | Pair | Unknown


def numbers(tensor: Tensor) -> Array:
    return np.array(tensor.detach().cpu().double().numpy())


def trial_points(shape: Sequence[int]) -> Tensor:
    random = np.random.default_rng(0)
    sizes = random.choice([0.01, 1, 1, 3, 10, 100, 1e6], shape)
    return torch.tensor(sizes * random.standard_normal(shape))


def selection(function: Function, shape: Sequence[int]) -> Select | None:
    """What the function is, if each of its results is an affine function of one entry."""
    points = trial_points(shape)
    flat = numbers(points).reshape(len(points), -1)
    width = flat.shape[1]

    def at(rows: ArrayLike) -> Array:
        given = torch.tensor(np.broadcast_to(rows, flat.shape).copy()).reshape(shape)
        return numbers(function(given)).reshape(len(flat), -1)

    with np.errstate(all="ignore"):
        offset = at(np.zeros(width))[0]
        scale = (at(np.full(width, HUGE))[0] - offset) / HUGE
        index = np.where(scale == 0, 0, (at(HUGE * np.arange(width))[0] - offset) / (HUGE * scale))
        if not ((index > -0.5) & (index < width - 0.5)).all():
            return None
        select = Select(width, np.rint(index).astype(np.int64), scale, offset)
        moved = scale * flat[:, select.index]
        error = np.abs(moved + offset - at(flat))
        return select if (error <= 1e-11 * (np.abs(moved) + np.abs(offset))).all() else None


def tensors_in(things: Sequence[object]) -> list[Tensor]:
    nested = [each if isinstance(each, list | tuple) else [each] for each in things]
    return [each for group in nested for each in group if isinstance(each, Tensor)]


def replaced(thing: object, old: Tensor, new: Tensor) -> object:
    """Every tensor is copied, since an operation may work in place."""
    if type(thing) in (list, tuple) and isinstance(thing, list | tuple):
        return type(thing)(replaced(each, old, new) for each in thing)
    return (new if thing is old else thing).clone() if isinstance(thing, Tensor) else thing


class Tracer(TorchFunctionMode):
    def __init__(self, owner: nn.Module, inputs: int, context: int) -> None:
        super().__init__()
        self.inside = [owner]
        self.data = Select.of(inputs + context, range(inputs))
        self.context = Select.of(inputs + context, range(inputs, inputs + context))
        self._values: dict[int, tuple[Tensor, Value]] = {}  # a tensor that is kept keeps its id

    def note(self, tensor: Tensor, value: Value) -> Tensor:
        self._values[id(tensor)] = tensor, value
        return tensor

    def value(self, tensor: Tensor) -> Value | None:
        return self._values[id(tensor)][1] if id(tensor) in self._values else None

    def enter(self, module: nn.Module, _: object) -> None:
        self.inside.append(module)

    def leave(self, module: nn.Module, inputs: tuple[Any, ...], output: Tensor) -> None:
        self.inside.pop()
        if is_a(module, "zuko", "LayerNorm") and isinstance(path := self.value(inputs[0]), tuple):
            n = output.shape[-1]
            unbiased = Select.of(n, range(n))
            unbiased.scale *= np.sqrt((n - 1) / n)
            self.note(output, (*path, LayerNorm(vars(module)["eps"] * (n - 1) / n), unbiased))

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        options = kwargs or {}
        followed = [each for each in tensors_in([*args, *options.values()]) if self.value(each)]
        before = [self.value(each) for each in followed]
        result = func(*args, **options)
        name = getattr(func, "__name__", "")
        changed = [args[0]] if name == "__setitem__" else tensors_in([result])
        for position, output in enumerate(changed if followed else []):
            if "_like" in name or name.startswith("new_") or name == "broadcast_tensors":
                continue

            def alone(given: Tensor, position: int = position) -> Tensor:
                copies = {key: replaced(each, followed[0], given) for key, each in options.items()}
                again = func(*(replaced(each, followed[0], given) for each in args), **copies)
                return tensors_in([again])[position]

            value = next((each for each in before if isinstance(each, Unknown)), None) or (
                self._result(name.strip("_"), args, options, followed, alone)
                if name != "__setitem__" and output.shape[:1] == (ROWS,)
                else None
            )
            self.note(output, value or Unknown(self.inside[-1], name.strip("_")))
        return result

    def _result(
        self,
        name: str,
        args: Sequence[Any],
        options: dict[str, Any],
        followed: list[Tensor],
        alone: Function,
    ) -> Value | None:
        values = [self.value(each) for each in followed]
        if name == "glu" and isinstance(values[0], Pair):
            return self._product(values[0].first, (*values[0].second, Activation("Sigmoid")))
        paths = [each for each in values if isinstance(each, tuple)]
        if len(paths) < len(values):
            return None
        if len(paths) == 1:
            steps = self._steps(name, args, options, followed[0], alone)
            return None if steps is None else (*paths[0], *steps)
        if name in ("cat", "concat", "concatenate", "hstack") and len(paths) == len(args[0]):
            return self._side_by_side(paths)
        if name in ("add", "iadd", "radd") and not options:
            return self._sum(paths[0], paths[1]) or self._sum(paths[1], paths[0])
        if name in ("mul", "imul", "rmul"):
            return self._product(paths[0], paths[1]) or self._product(paths[1], paths[0])
        return None

    def _steps(
        self, name: str, args: Sequence[Any], options: dict[str, Any], x: Tensor, alone: Function
    ) -> list[Step] | None:
        width = x[0].numel() if x.ndim > 0 and len(x) == ROWS else 0
        if width == 0:
            return None
        if name in ("linear", "matmul", "mm") and args[0] is x and x.shape[-1] == width:
            weight = numbers(args[1] if len(args) > 1 else options["weight"])
            bias = numbers(alone(torch.zeros_like(x))[0]).ravel()
            return [Dense(weight if name == "linear" else weight.T, bias)]
        if name == "layer_norm":
            given = dict(zip(("input", "shape", "weight", "bias", "eps"), args, strict=False))
            given |= options
            scaling = Select.of(width, range(width))
            if given.get("weight") is not None:
                scaling.scale = numbers(given["weight"]).ravel()
            if given.get("bias") is not None:
                scaling.offset = numbers(given["bias"]).ravel()
            return [LayerNorm(given.get("eps", 1e-5)), scaling]
        if select := selection(alone, x.shape):
            return [] if select.is_identity else [select]
        activation = activation_type(alone, trial_points(x.shape))
        return [Activation(activation)] if activation else None

    def _side_by_side(self, paths: list[Path]) -> Value | None:
        selects = [[step for step in path if isinstance(step, Select)] for path in paths]
        if any(len(found) < len(path) for found, path in zip(selects, paths, strict=True)):
            return Pair(*paths) if len(paths) == 2 else None
        parts = []
        for first, *rest in selects:
            for step in rest:
                first = first.then(step)
            parts.append((first.index, first.scale, first.offset))
        return (Select(self.data.inputs, *map(np.concatenate, zip(*parts, strict=True))),)

    def _of_context(self, path: Path) -> tuple[Array, Array, list[str]] | None:
        """The weight, the bias and the activation, if the path is at most those of the context."""
        first, *rest = folded(path)
        names = [step.cpp for step in rest if isinstance(step, Activation)]
        if path[0] is self.context and isinstance(first, Dense) and len(rest) == len(names) <= 1:
            return first.weight[:, self.context.index], first.bias, names
        return None

    def _sum(self, stream: Path, other: Path) -> Path | None:
        if other[: len(stream)] == stream:
            return (*stream, Skip(other[len(stream) :]))
        if side := self._of_context(other):
            return (*stream, Side(spelled("AddContext", *side[2]), *side[:2]))
        return None

    def _product(self, stream: Path, other: Path) -> Path | None:
        if not isinstance(other[-1], Activation) or other[-1].cpp != "Sigmoid":
            return None
        if other[:-1] == stream:
            return (*stream, Activation("SiLU"))
        side = self._of_context(other)
        return (*stream, Side("GateByContext", *side[:2])) if side else None


def trace(
    places: Places,
    owner: nn.Module,
    call: Callable[[Tensor, Tensor | None], Tensor],
    inputs: int,
    context: int,
) -> Path:
    """The steps of call(x, c), which runs submodules of `owner`."""
    tracer = Tracer(owner, inputs, context)
    x = tracer.note(torch.ones(ROWS, inputs), (tracer.data,))
    c = tracer.note(torch.ones(ROWS, context), (tracer.context,)) if context else None
    with ExitStack() as undo:
        for module in owner.modules():
            undo.enter_context(module.register_forward_pre_hook(tracer.enter, prepend=True))
            undo.enter_context(module.register_forward_hook(tracer.leave))
        with tracer:
            output = call(x, c)
    value = tracer.value(output)
    if value is None:
        constants = numbers(output).reshape(ROWS, -1)[0]
        return (Dense(np.zeros((len(constants), inputs + context)), constants),)
    if not isinstance(value, tuple):
        unknown = value if isinstance(value, Unknown) else Unknown(owner, "cat")
        raise places.refusal(
            unknown.module,
            "dense layers, common activations, skips and normalisation",
            f"the operation {unknown.operation}",
        )
    return value
