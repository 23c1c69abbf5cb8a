"""The C library, with the declarations of leftinv.h. A call releases the interpreter lock."""

import ctypes
import functools
import operator
import os
import secrets
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from leftinv.errors import Error

FilePath = str | bytes | os.PathLike[str]

# A wheel holds the native parts. A checkout has them in its build folder.
NATIVE = Path(__file__).resolve().parent / "native"
if not NATIVE.is_dir():
    NATIVE = Path(os.environ.get("LEFTINV_BUILD", NATIVE.parent / "../../../build")).resolve()
    NATIVE /= "python/leftinv/native"

Callback = CFUNCTYPE(c_int, c_void_p)
Doubles = POINTER(c_double)


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Interrupt(ctypes.Structure):
    _fields_ = [("wanted", Callback), ("user", c_void_p)]


class Block(ctypes.Structure):
    _fields_ = [("name", c_char_p), *fields(c_int64, "offset rows columns")]


class Probe(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("rank", c_int64),
        ("shape", POINTER(c_int64)),
        ("numbers", Doubles),
    ]


class Data(ctypes.Structure):
    _fields_ = [
        ("rows", c_int64),
        *fields(c_void_p, "data targets context"),
        ("context_rows", c_int64),
        ("weights", c_void_p),
    ]


class Report(ctypes.Structure):
    _fields_ = [
        ("steps", c_int64),
        ("losses", Doubles),
        ("validations", c_int64),
        ("validation_losses", Doubles),
        ("best_step", c_int),
        ("best_validation_loss", c_double),
        ("stopped_early", c_int),
        ("user", c_void_p),
    ]


class Options(ctypes.Structure):
    _fields_ = [
        *fields(c_int, "steps batch"),
        ("learning_rate", c_double),
        ("threads", c_int),
        ("seed", c_uint64),
        ("schedule", c_char_p),
        ("warmup", c_int),
        *fields(c_double, "weight_decay clip beta1 beta2 epsilon validation"),
        *fields(c_int, "validate_every patience"),
        ("frozen", POINTER(c_char_p)),
        ("recompute", c_int),
        ("checkpoint", c_char_p),
        *fields(c_int, "checkpoint_every progress"),
        ("on_step", Callback),
        ("user", c_void_p),
    ]


CONTEXT = (c_void_p, c_int64)
# Names, their result and their arguments.
SIGNATURES: list[tuple[str, Any, tuple[Any, ...]]] = [
    ("error", c_char_p, ()),
    ("set_interrupt", Interrupt, (Interrupt,)),
    ("load", c_void_p, (c_char_p, c_int)),
    ("copy", c_void_p, (c_void_p,)),
    ("free", None, (c_void_p,)),
    ("context_size number_count parameter_count block_count probe_count", c_int64, (c_void_p,)),
    ("description injectivity surjectivity cpp_type", c_char_p, (c_void_p,)),
    ("input_shape output_shape get_numbers set_numbers", c_int, (c_void_p, c_void_p)),
    ("get_block get_probe set_probes", c_int, (c_void_p, c_int64, c_void_p)),
    (
        "forward inverse log_det log_prob score",
        c_int,
        (c_void_p, c_int64, c_void_p, *CONTEXT, c_void_p),
    ),
    ("sample", c_int, (c_void_p, c_int64, c_uint64, *CONTEXT, c_void_p)),
    ("default_options", Options, ()),
    ("train", c_int, (c_void_p, c_char_p, *map(POINTER, (Data, Data, Options, Report)))),
    ("save", c_int, (c_void_p, c_char_p)),
    ("emit_c", c_int, (c_void_p, c_char_p, c_char_p)),
]


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(NATIVE / "libleftinv.so"))
    except OSError as error:
        raise Error(f"expected the package's C library, found: {error}") from None
    for names, result, arguments in SIGNATURES:
        for name in names.split():
            function = getattr(loaded, f"leftinv_{name}")
            function.restype, function.argtypes = result, arguments
    return loaded


def last_error() -> Error:
    return Error(library().leftinv_error().decode(errors="replace"))


def check(status: int) -> None:
    if status != 0:
        raise last_error()


# ctypes would cut a text at its first NUL, and wrap an integer that is too large.
def c_text(text: object, what: str) -> bytes:
    if not isinstance(text, str) or "\0" in text:
        raise Error(f"{what}: expected a text without NUL, found {text!r}")
    return os.fsencode(text)


def c_path(path: FilePath, what: str = "path") -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise Error(f"{what}: expected a path, found {path!r}")
    return c_text(os.fsdecode(path), what)


def c_count(number: Any, what: str, bits: int = 31) -> int:
    if not hasattr(number, "__index__") or not 0 <= operator.index(number) < 2**bits:
        raise Error(f"{what}: expected a whole number from 0 to 2^{bits} - 1, found {number!r}")
    return operator.index(number)


def c_real(number: Any, what: str) -> float:
    if not hasattr(number, "__float__"):
        raise Error(f"{what}: expected a number, found {number!r}")
    return float(number)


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
