"""The C library, with the declarations of leftinv.h. A call releases the interpreter lock."""

import ctypes
import functools
import os
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from leftinv.errors import Error

# A wheel holds the native parts. A checkout has them in its build folder.
NATIVE = Path(__file__).resolve().parent / "native"
if not NATIVE.is_dir():
    NATIVE = Path(os.environ.get("LEFTINV_BUILD", NATIVE.parent / "../../../build")).resolve()
    NATIVE /= "python/leftinv/native"

Callback = CFUNCTYPE(c_int, c_void_p)
Doubles = POINTER(c_double)


def fields(kind: type, names: str) -> list[tuple[str, Any]]:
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


class HalfReport(ctypes.Structure):
    _fields_ = [
        ("rounded_count", c_int64),
        ("rounded", POINTER(c_char_p)),
        ("kept_count", c_int64),
        *fields(POINTER(c_char_p), "kept reasons"),
        ("is_in_nats", c_int),
        *fields(c_double, "mean_error largest_error"),
    ]


class Data(ctypes.Structure):
    _fields_ = [
        ("rows", c_int64),
        *fields(c_void_p, "data targets context"),
        ("context_rows", c_int64),
        ("weights", c_void_p),
        ("weights_are_signed", c_int),
        ("integer_columns", POINTER(c_int64)),
        ("integer_count", c_int64),
    ]


class Gradients(ctypes.Structure):
    _fields_ = fields(c_void_p, "points context parameters")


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


class Query(ctypes.Structure):
    _fields_ = [
        *fields(c_int64, "rows size"),
        *fields(Doubles, "x values gradients"),
        ("user", c_void_p),
    ]


class Density(ctypes.Structure):
    _fields_ = [("size", c_int64), ("function", Callback), *fields(c_void_p, "user low high")]


class Weighted(ctypes.Structure):
    _fields_ = [
        *fields(c_void_p, "values log_weights weights"),
        *fields(c_double, "log_evidence standard_error effective_size pareto_k"),
        ("ok", c_int),
    ]


class ChainSettings(ctypes.Structure):
    _fields_ = [
        *fields(c_int, "chains draws warmup particles most_thinning"),
        ("seed", c_uint64),
        ("start", c_void_p),
        ("start_rows", c_int64),
    ]


class ChainResults(ctypes.Structure):
    _fields_ = [
        *fields(c_void_p, "draws r_hat effective_size tail_effective_size"),
        *fields(c_int64, "transitions divergences"),
        *fields(c_double, "acceptance jump_acceptance"),
        ("ok", c_int),
    ]


CHAINS = (POINTER(ChainSettings), POINTER(ChainResults))
FLOW_AND_TARGET = (c_void_p, POINTER(Density), c_void_p)
CONTEXT = (c_void_p, c_int64)
ROWS = (c_int64, c_void_p, *CONTEXT)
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
    ("has_density", c_int, (c_void_p,)),
    ("round_to_half", c_int, (c_void_p, *ROWS, POINTER(HalfReport))),
    ("get_block get_probe set_probes", c_int, (c_void_p, c_int64, c_void_p)),
    ("forward inverse log_det log_prob from_noise", c_int, (c_void_p, *ROWS, c_void_p)),
    ("score context_score", c_int, (c_void_p, *ROWS, c_void_p)),
    ("log_mass", c_int, (c_void_p, *ROWS, c_void_p, c_int64, c_int, c_uint64, c_void_p)),
    ("pull_back", c_int, (c_void_p, c_char_p, *ROWS, c_void_p, Gradients)),
    ("sample", c_int, (c_void_p, c_int64, c_uint64, *CONTEXT, c_void_p)),
    ("noise_sizes", c_int, (c_void_p, c_void_p, c_void_p)),
    ("default_options", Options, ()),
    ("train", c_int, (c_void_p, c_char_p, *map(POINTER, (Data, Data, Options, Report)))),
    ("fit_to_density", c_int, (*FLOW_AND_TARGET, POINTER(Options), POINTER(Report))),
    ("importance_sample", c_int, (*FLOW_AND_TARGET, c_int, c_uint64, c_int, POINTER(Weighted))),
    ("default_chain_options", ChainSettings, ()),
    ("sample_chains", c_int, (POINTER(Density), POINTER(Density), *CHAINS)),
    ("sample_through_flow", c_int, (*FLOW_AND_TARGET, *CHAINS)),
    ("sample_parameters", c_int, (c_void_p, c_int64, c_void_p, POINTER(Density), *CHAINS)),
    ("diagnose_chains", c_int, (c_int64, c_int64, c_void_p, c_int, POINTER(ChainResults))),
    ("save set_cpp_type", c_int, (c_void_p, c_char_p)),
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
