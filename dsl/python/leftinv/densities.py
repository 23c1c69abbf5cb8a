"""A log-density that is an ordinary Python function."""

import ctypes
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from leftinv.arguments import c_count
from leftinv.arrays import Array, Shape, address, real_array
from leftinv.callbacks import Call, require_callable
from leftinv.errors import Error
from leftinv.library import Density, Query

DensityFunction = Callable[[Array], tuple[ArrayLike, ArrayLike] | ArrayLike]


@dataclass(frozen=True)
class LogDensity:
    """ln p(x) of `size` numbers, up to a constant.

    `function(x)` returns the value and the gradient; importance sampling needs only the value. If
    it is `batched`, x has a point in each row. Outside the box from `low` to `high` there is no
    mass, and the function is never called.
    """

    function: DensityFunction | None
    size: int
    _: KW_ONLY
    low: ArrayLike = -np.inf
    high: ArrayLike = np.inf
    batched: bool = False

    @staticmethod
    def uniform(low: ArrayLike, high: ArrayLike) -> "LogDensity":
        """0 inside the box."""
        size = max(real_array(low, "low").size, real_array(high, "high").size)
        return LogDensity(None, size, low=low, high=high)


def shaped(values: ArrayLike, shape: Shape, what: str) -> Array:
    """Axes of length 1 may be there or not."""
    array = real_array(values, what)
    if array.squeeze().shape != tuple(length for length in shape if length != 1):
        raise Error(f"{what}: expected the shape {shape}, found {array.shape}")
    return array.reshape(shape)


def answer(function: DensityFunction, batched: bool, query: Query, what: str) -> None:
    shape = (query.rows, query.size)
    points = np.ctypeslib.as_array(query.x, shape).copy()
    values = np.ctypeslib.as_array(query.values, shape[:1])
    gradients = np.ctypeslib.as_array(query.gradients, shape) if query.gradients else None
    for rows in [slice(None)] if batched else range(query.rows):
        x = points[rows]
        result = function(x)
        value, gradient = (
            result if isinstance(result, tuple) and len(result) == 2 else (result, None)
        )
        if gradients is not None:
            if gradient is None:
                raise Error(
                    f"{what}: expected its function to return (value, gradient), found no gradient"
                )
            gradients[rows] = shaped(gradient, x.shape, f"{what}, gradient")
        values[rows] = shaped(value, x.shape[:-1], f"{what}, value")


class HeldDensity:
    """A leftinv_density for one call. A bare function takes one point of `size` numbers."""

    def __init__(
        self, call: Call, given: LogDensity | DensityFunction, size: int | None, what: str
    ) -> None:
        if not isinstance(given, LogDensity):
            if size is None:
                raise Error(f"{what}: expected LogDensity(function, size), found {given!r}")
            require_callable(given, what)
            given = LogDensity(given, size)
        self.size = c_count(given.size, f"{what}, size")
        self._ends = [self._end(given.low, f"{what}, low"), self._end(given.high, f"{what}, high")]
        density = Density(size=self.size, low=address(self._ends[0]), high=address(self._ends[1]))
        if (function := given.function) is not None:
            require_callable(function, what)
            batched = given.batched
            density.function = call.callback(
                lambda pointer: answer(function, batched, Query.from_address(pointer), what)
            )
        self._as_parameter_ = ctypes.pointer(density)

    def _end(self, given: ArrayLike, what: str) -> Array:
        end = real_array(given, what)
        if np.isnan(end).any():
            raise Error(f"{what}: expected numbers, found NaN")
        return np.full(self.size, end) if end.ndim == 0 else shaped(end, (self.size,), what)
