"""The user's arrays as the rows of float64 that the C library reads."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leftinv.errors import Error

Array = NDArray[np.float64]
Shape = tuple[int, ...]


def real_array(values: ArrayLike, what: str) -> Array:
    """It is contiguous and aligned. It is a copy only if it has to be."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise Error(f"{what}: expected an array of numbers, found one with masked entries")
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O" and all(hasattr(each, "__float__") for each in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise Error(f"{what}: expected an array of numbers, found none: {error}") from None
    if array.dtype.kind not in "biuf":
        raise Error(f"{what}: expected an array of real numbers, found the dtype {array.dtype}")
    return np.require(array, np.float64, ("C", "A"))


def new_array(shape: Shape) -> Array:
    try:
        return np.empty(shape)
    except (MemoryError, ValueError):
        raise Error(f"expected a result that fits in memory, found one of shape {shape}") from None


def address(array: Array | None) -> int | None:
    return None if array is None else array.ctypes.data


def batch_shape(found: Shape, sample: Shape, what: str) -> Shape:
    """The axes before those of one sample. A sample may also be flat, or a bare number."""
    size = math.prod(sample)
    if found[-len(sample) :] == sample:
        return found[: -len(sample)]
    if found[-1:] == (size,):
        return found[:-1]
    if size == 1 and len(found) <= 1:
        return found
    axes = ", ".join(map(str, sample))
    raise Error(f"{what}: expected the shape {sample} or (rows, {axes}), found {found}")


def as_samples(values: ArrayLike, sample: Shape, what: str) -> Array:
    """Its last axis has the numbers of one sample."""
    array = real_array(values, what)
    return array.reshape(*batch_shape(array.shape, sample, what), math.prod(sample))


def as_table(values: ArrayLike, sample: Shape, what: str) -> Array:
    return as_samples(values, sample, what).reshape(-1, math.prod(sample))


def require_context(context: object, size: int) -> None:
    if size == 0 and context is not None:
        raise Error("context: expected none for this model, found one")
    if size > 0 and context is None:
        raise Error(f"context: expected the shape ({size},) or (rows, {size}), found none")


def as_context(context: ArrayLike | None, size: int) -> Array | None:
    require_context(context, size)
    return None if context is None else as_table(context, (size,), "context")


def context_arguments(context: Array | None) -> tuple[int | None, int]:
    return address(context), 0 if context is None else len(context)


def joint_shape(points: Shape, contexts: Shape) -> Shape:
    try:
        return np.broadcast_shapes(points, contexts)
    except ValueError:
        counts = (" x ".join(map(str, shape)) for shape in (points, contexts))
        raise Error("context: expected 1 or {} rows, found {}".format(*counts)) from None


@dataclass(frozen=True)
class Rows:
    """Points with their contexts. The axes before those of one sample are broadcast."""

    batch: Shape
    points: Array
    context: Array | None

    @staticmethod
    def of(x: ArrayLike, sample: Shape, context: ArrayLike | None, size: int, what: str) -> "Rows":
        def spread(samples: Array, batch: Shape) -> Array:
            width = samples.shape[-1]
            if samples.shape[:-1] != batch:
                samples = np.broadcast_to(samples, (*batch, width))
            return np.ascontiguousarray(samples.reshape(-1, width))

        points = as_samples(x, sample, what)
        require_context(context, size)
        if context is None:
            return Rows(points.shape[:-1], spread(points, points.shape[:-1]), None)
        given = as_samples(context, (size,), "context")
        batch = joint_shape(points.shape[:-1], given.shape[:-1])
        shared = given.size == size
        return Rows(
            batch, spread(points, batch), given.reshape(1, size) if shared else spread(given, batch)
        )

    def arguments(self) -> tuple[int | None, ...]:
        return len(self.points), address(self.points), *context_arguments(self.context)
