"""A leftinv_model. Once others can see one it never changes, so threads need no lock to use it."""

import contextlib
import ctypes
import os
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from leftinv.arguments import FilePath, c_path, c_text
from leftinv.arrays import Array, Shape, address, real_array
from leftinv.errors import Error
from leftinv.library import Block, Doubles, Probe, check, last_error, library


def precision_of(dtype: DTypeLike) -> np.dtype[np.floating]:
    with contextlib.suppress(TypeError, ValueError):
        for precision in (np.dtype(np.float32), np.dtype(np.float64)):
            if precision == dtype:
                return precision
    raise Error(f"dtype: expected float32 or float64, found {dtype!r}")


@dataclass(frozen=True)
class Place:
    """Where a block lies among a model's numbers."""

    span: slice
    shape: tuple[int, int]


class Handle:
    def __init__(self, pointer: int | None, dtype: np.dtype[np.floating]) -> None:
        if pointer is None:
            raise last_error()
        self._as_parameter_ = ctypes.c_void_p(pointer)  # what ctypes passes for this object
        self.dtype = dtype
        # At exit, a daemon thread may still be using it.
        weakref.finalize(self, library().leftinv_free, pointer).atexit = False

    @staticmethod
    def load(path: FilePath, dtype: DTypeLike) -> "Handle":
        precision = precision_of(dtype)
        return Handle(library().leftinv_load(c_path(path), 8 * precision.itemsize), precision)

    def copy(self) -> "Handle":
        return Handle(library().leftinv_copy(self), self.dtype)

    def text(self, name: str) -> str:
        return str(getattr(library(), f"leftinv_{name}")(self).decode(errors="replace"))

    def _shape(self, name: str) -> Shape:
        lengths = (ctypes.c_int64 * 4)()
        rank = getattr(library(), f"leftinv_{name}")(self, lengths)
        return tuple(lengths[:rank])

    @cached_property
    def input_shape(self) -> Shape:
        return self._shape("input_shape")

    @cached_property
    def output_shape(self) -> Shape:
        return self._shape("output_shape")

    @cached_property
    def context_size(self) -> int:
        return int(library().leftinv_context_size(self))

    @cached_property
    def parameter_count(self) -> int:
        return int(library().leftinv_parameter_count(self))

    @cached_property
    def noise_sizes(self) -> tuple[int, int]:
        """The normal and the uniform numbers that make one sample."""
        normal, uniform = ctypes.c_int64(), ctypes.c_int64()
        check(library().leftinv_noise_sizes(self, ctypes.byref(normal), ctypes.byref(uniform)))
        return normal.value, uniform.value

    @cached_property
    def blocks(self) -> dict[str, Place]:
        places, block = {}, Block()
        for index in range(library().leftinv_block_count(self)):
            check(library().leftinv_get_block(self, index, ctypes.byref(block)))
            if size := block.rows * block.columns:
                span = slice(block.offset, block.offset + size)
                places[os.fsdecode(block.name)] = Place(span, (block.rows, block.columns))
        return places

    @cached_property
    def numbers(self) -> Array:
        numbers = np.empty(library().leftinv_number_count(self))
        check(library().leftinv_get_numbers(self, address(numbers)))
        numbers.flags.writeable = False
        return numbers

    def with_numbers(self, numbers: Array) -> "Handle":
        changed = self.copy()
        check(library().leftinv_set_numbers(changed, address(numbers)))
        return changed

    @cached_property
    def probes(self) -> dict[str, Array]:
        """The user may edit them. They reach C when the model is saved."""
        probes, probe = {}, Probe()
        for index in range(library().leftinv_probe_count(self)):
            check(library().leftinv_get_probe(self, index, ctypes.byref(probe)))
            array = np.empty(probe.shape[: probe.rank])
            ctypes.memmove(array.ctypes.data, probe.numbers, array.nbytes)
            probes[os.fsdecode(probe.name)] = array
        return probes

    def with_probes(self, probes: Mapping[str, ArrayLike]) -> "Handle":
        arrays = {name: real_array(each, f"probe {name}") for name, each in dict(probes).items()}
        listed = [
            Probe(
                c_text(name, "a probe's name"),
                array.ndim,
                (ctypes.c_int64 * array.ndim)(*array.shape),
                array.ctypes.data_as(Doubles),
            )
            for name, array in arrays.items()
        ]
        changed = self.copy()
        check(library().leftinv_set_probes(changed, len(listed), (Probe * len(listed))(*listed)))
        return changed
