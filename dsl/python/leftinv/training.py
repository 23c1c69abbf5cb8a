"""What a fit is given, and what it reports."""

import ctypes
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from leftinv.arguments import FilePath, c_columns, c_path, c_text, fill, require_known
from leftinv.arrays import Array, Shape, address, as_context, as_table, context_arguments
from leftinv.callbacks import Call, require_callable
from leftinv.errors import Error
from leftinv.handle import Handle
from leftinv.library import Data, Report, library

Loss = Literal["likelihood", "reconstruction", "squared_error"]


@dataclass(frozen=True)
class Dataset:
    """Rows to train or to validate on. `context` has one row, or one for each."""

    x: ArrayLike
    targets: ArrayLike | None = None
    context: ArrayLike | None = None
    weights: ArrayLike | None = None
    signed_weights: ArrayLike | None = None


@dataclass
class FitReport:
    losses: list[float] = field(default_factory=list, repr=False)
    """Of the batch of each step, before its update."""
    validation_losses: list[float] = field(default_factory=list, repr=False)
    steps: int = 0
    best_step: int = 0
    """With validation, the step whose parameters were kept."""
    best_validation_loss: float = math.inf
    stopped_early: bool = False


class FitOptions(TypedDict, total=False):
    """As in C++, but `progress` is off unless it is asked for."""

    steps: int
    batch: int
    learning_rate: float
    threads: int
    seed: int
    schedule: Literal["cosine", "linear", "constant"]
    warmup: int
    weight_decay: float
    clip: float
    beta1: float
    beta2: float
    epsilon: float
    validate_every: int
    patience: int
    frozen: Sequence[str]
    recompute: bool
    checkpoint: FilePath | None
    checkpoint_every: int
    progress: bool
    on_step: Callable[[FitReport], bool | None] | None


class HeldData:
    """A leftinv_data, with the arrays that it points to."""

    def __init__(self, handle: Handle, data: Dataset, integer_columns: Sequence[int]) -> None:
        def beside(values: ArrayLike | None, sample: Shape, what: str) -> Array | None:
            table = None if values is None else as_table(values, sample, what)
            if table is not None and len(table) != len(x):
                raise Error(f"{what}: expected {len(x)} rows, as x has, found {len(table)}")
            return table

        is_signed = data.signed_weights is not None
        if is_signed and data.weights is not None:
            raise Error("expected weights or signed_weights, found both")
        x = as_table(
            data.x, handle.output_shape if data.targets is None else handle.input_shape, "x"
        )
        targets = beside(data.targets, handle.output_shape, "targets")
        weights = beside(data.signed_weights if is_signed else data.weights, (1,), "weights")
        context = as_context(data.context, handle.context_size)
        self._arrays = (x, targets, weights, context)
        rows = (len(x), address(x), address(targets), *context_arguments(context))
        self._as_parameter_ = ctypes.pointer(
            Data(*rows, address(weights), is_signed, *c_columns(integer_columns))
        )


def update(report: FitReport, latest: Report) -> None:
    report.losses += latest.losses[len(report.losses) : latest.steps]
    known = len(report.validation_losses)
    report.validation_losses += latest.validation_losses[known : latest.validations]
    report.steps, report.best_step = latest.steps, latest.best_step
    report.best_validation_loss = latest.best_validation_loss
    report.stopped_early = bool(latest.stopped_early)


def run_fit(call: Call, name: str, arguments: Sequence[object], given: dict[str, Any]) -> FitReport:
    """Calls the C function of that name, whose last arguments are the options and the report."""
    report, options, plain = FitReport(), library().leftinv_default_options(), dict(given)

    frozen = plain.pop("frozen", ())
    is_list = isinstance(frozen, Iterable) and not isinstance(frozen, str)
    names = [c_text(each, "fit, frozen") for each in (frozen if is_list else [frozen])]
    options.frozen = (ctypes.c_char_p * (len(names) + 1))(*names)
    if (checkpoint := plain.pop("checkpoint", None)) is not None:
        options.checkpoint = c_path(checkpoint, "fit, checkpoint")
    if (on_step := plain.pop("on_step", None)) is not None:
        require_callable(on_step, "fit, on_step")

        def stops(pointer: int) -> bool:
            update(report, Report.from_address(pointer))
            goes_on = on_step(report)
            return goes_on is not None and not goes_on

        options.on_step = call.callback(stops)
    fill(options, plain, "fit")

    final = Report()
    call.run(name, *arguments, options, final)
    update(report, final)
    return report


def train(
    handle: Handle,
    data: Dataset,
    integer_columns: Sequence[int],
    loss: Loss | None,
    validation: float | Dataset | ArrayLike | None,
    options: FitOptions,
) -> FitReport:
    require_known(options, FitOptions.__annotations__, "fit")
    name = loss or ("likelihood" if data.targets is None else "squared_error")
    if name == "squared_error" and data.targets is None:
        raise Error("targets: expected them for this loss, found none")
    training, held_out, given = HeldData(handle, data, integer_columns), None, dict(options)
    if isinstance(validation, Real):
        given["validation"] = validation
    elif validation is not None:
        rows = validation if isinstance(validation, Dataset) else Dataset(validation)
        try:
            if (rows.targets is None) != (data.targets is None):
                raise Error("targets: expected them in both sets of rows or in neither, found one")
            held_out = HeldData(handle, rows, integer_columns)
        except Error as error:
            raise Error(f"validation, {error}") from None
    return run_fit(Call(), "train", (handle, c_text(name, "loss"), training, held_out), given)
