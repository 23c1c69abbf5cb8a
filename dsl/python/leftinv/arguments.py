"""The user's numbers, texts and options as arguments for C.

They are checked, since ctypes would cut a text at its first NUL and wrap a large integer.
"""

import contextlib
import ctypes
import operator
import os
import secrets
from collections.abc import Collection, Iterable
from ctypes import c_char_p, c_double, c_int64, c_uint64
from typing import Any, SupportsFloat, SupportsIndex

from leftinv.errors import Error

FilePath = str | bytes | os.PathLike[str]


def c_text(text: object, what: str) -> bytes:
    if not isinstance(text, str) or "\0" in text:
        raise Error(f"{what}: expected a text without NUL, found {text!r}")
    return os.fsencode(text)


def c_path(path: FilePath, what: str = "path") -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise Error(f"{what}: expected a path, found {path!r}")
    return c_text(os.fsdecode(path), what)


def c_count(number: object, what: str, bits: int = 31) -> int:
    with contextlib.suppress(TypeError):
        if isinstance(number, SupportsIndex) and 0 <= operator.index(number) < 2**bits:
            return operator.index(number)
    raise Error(f"{what}: expected a whole number from 0 to 2^{bits} - 1, found {number!r}")


def c_real(number: object, what: str) -> float:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if isinstance(number, SupportsFloat):
            return float(number)
    raise Error(f"{what}: expected a number, found {number!r}")


def c_columns(columns: Iterable[int]) -> tuple[ctypes.Array[c_int64], int]:
    if not isinstance(columns, Iterable):
        raise Error(f"integer_columns: expected a list of columns, found {columns!r}")
    numbers = [c_count(column, "integer_columns") for column in columns]
    return (c_int64 * len(numbers))(*numbers), len(numbers)


def require_known(given: Iterable[str], known: Collection[str], place: str) -> None:
    for name in given:
        if name not in known:
            raise Error(f"{place}: expected options among {', '.join(known)}, found {name}")


def fill(options: ctypes.Structure, given: dict[str, Any], place: str) -> None:
    """Sets the fields that are numbers or texts."""
    kinds = {field[0]: field[1] for field in options._fields_}
    for name, value in given.items():
        what, kind = f"{place}, {name}", kinds[name]
        if kind is c_double:
            setattr(options, name, c_real(value, what))
        elif kind is c_char_p:
            setattr(options, name, c_text(value, what))
        else:
            setattr(options, name, c_count(value, what, 64 if kind is c_uint64 else 31))


def seed_or_fresh(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else c_count(seed, "seed", 64)
