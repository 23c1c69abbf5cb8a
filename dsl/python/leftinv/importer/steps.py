"""A dense network as a list of steps on one vector, and its C++ type."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leftinv.arrays import Array

Indices = NDArray[np.int64]


def spelled(name: str, *arguments: object) -> str:
    return f"{name}<{', '.join(map(str, arguments))}>"


def real(number: float) -> str:
    """A literal of type double, without the noise that measuring it has left."""
    return repr(float(f"{number:.10g}"))


@dataclass(eq=False)
class Dense:
    weight: Array
    bias: Array


@dataclass(eq=False)
class Select:
    """v_i = scale_i v_index(i) + offset_i, for a v of `inputs` numbers."""

    inputs: int
    index: Indices
    scale: Array
    offset: Array

    @staticmethod
    def of(inputs: int, index: ArrayLike) -> "Select":
        chosen = np.asarray(index, np.int64)
        return Select(inputs, chosen, np.ones(len(chosen)), np.zeros(len(chosen)))

    @property
    def is_diagonal(self) -> bool:
        in_place = (self.index == np.arange(len(self.index))) | (self.scale == 0)
        return len(self.index) == self.inputs and bool(in_place.all())

    @property
    def is_identity(self) -> bool:
        return self.is_diagonal and bool((self.scale == 1).all()) and not self.offset.any()

    def then(self, later: "Select") -> "Select":
        index, scale = later.index, later.scale
        offset = scale * self.offset[index] + later.offset
        return Select(self.inputs, self.index[index], scale * self.scale[index], offset)

    def after(self, dense: Dense) -> Dense:
        bias = self.scale * dense.bias[self.index] + self.offset
        return Dense(self.scale[:, None] * dense.weight[self.index], bias)

    def before(self, dense: Dense) -> Dense:
        weight = np.zeros((self.inputs, len(dense.bias)))
        np.add.at(weight, self.index, (dense.weight * self.scale).T)
        return Dense(weight.T, dense.bias + dense.weight @ self.offset)

    def as_dense(self) -> Dense:
        return self.after(Dense(np.eye(self.inputs), np.zeros(self.inputs)))


@dataclass(eq=False)
class Activation:
    cpp: str


@dataclass(eq=False)
class LayerNorm:
    epsilon: float


@dataclass(eq=False)
class Side:
    """One of wiring's AddContext, GateByContext and Rescale, with its numbers."""

    cpp: str
    weight: Array
    bias: Array


@dataclass(eq=False)
class Skip:
    steps: "Sequence[Step]"


Step = Dense | Select | Activation | LayerNorm | Side | Skip


def folded(steps: Sequence[Step], opens: bool = True) -> list[Step]:
    """The same map without Select. If it `opens` a network, it starts with a Dense."""
    done: list[Step] = []
    waiting: Select | None = None

    def settle() -> None:
        nonlocal waiting
        if waiting is not None and ((opens and not done) or not waiting.is_diagonal):
            done.append(waiting.as_dense())
        elif waiting is not None and not waiting.is_identity:
            done.append(Side("Rescale", waiting.scale[:, None], waiting.offset))
        waiting = None

    for step in steps:
        if isinstance(step, Select) and waiting is not None:
            waiting = waiting.then(step)
        elif isinstance(step, Select) and done and isinstance(done[-1], Dense):
            done[-1] = step.after(done[-1])
        elif isinstance(step, Select):
            waiting = step
        elif isinstance(step, Dense):
            done.append(waiting.before(step) if waiting else Dense(step.weight, step.bias))
            waiting = None
        else:
            settle()
            done.append(Skip(folded(step.steps, False)) if isinstance(step, Skip) else step)
    settle()
    return done


def leaves(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield from leaves(step.steps) if isinstance(step, Skip) else [step]


def blocks_of(steps: Sequence[Step]) -> list[Array]:
    """In the order of a Wiring's blocks: the side branches, then the affine maps."""
    weighted = [step for step in leaves(steps) if isinstance(step, Side | Dense)]
    weighted.sort(key=lambda step: isinstance(step, Dense))
    return [block for step in weighted for block in (step.weight, step.bias)]


def step_type(step: Step) -> str:
    match step:
        case Dense():
            return spelled("wiring::Dense", len(step.bias))
        case Skip():
            return spelled("wiring::Skip", *map(step_type, step.steps))
        case LayerNorm():
            return spelled("wiring::LayerNorm", real(step.epsilon))
        case Side():
            return f"wiring::{step.cpp}"
        case Activation():
            return step.cpp
    raise AssertionError("steps are folded before they are spelled")


@dataclass
class Network:
    """Folded steps that begin and end with a Dense, which may be the same one."""

    steps: list[Step]

    @staticmethod
    def of(steps: Sequence[Step]) -> "Network":
        done = folded(steps)
        if not isinstance(done[-1], Dense):
            width = len([step for step in leaves(done) if isinstance(step, Dense)][-1].bias)
            done.append(Dense(np.eye(width), np.zeros(width)))
        return Network(done)

    @property
    def maps(self) -> list[Dense]:
        return [step for step in leaves(self.steps) if isinstance(step, Dense)]

    @property
    def cpp(self) -> str:
        """Mlp or ResNet where it is one, and otherwise Wiring."""
        found = [step_type(step) for step in self.steps[:-1]]
        widths = [len(step.bias) for step in self.maps[:-1]]
        dense = [spelled("wiring::Dense", width) for width in widths]
        f = next((step.cpp for step in leaves(self.steps) if isinstance(step, Activation)), "ReLU")
        if found == [step for each in dense for step in (each, f)]:
            return spelled("Mlp", *widths) if f == "ReLU" else spelled("MlpWith", f, *widths)
        blocks = len(found) - 1
        if found == [dense[0], *[spelled("wiring::Skip", f, dense[0], f, dense[0])] * blocks]:
            return spelled("ResNet", widths[0], blocks, *([] if f == "ReLU" else [f]))
        return spelled("Wiring", *found)
