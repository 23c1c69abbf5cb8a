"""What a fit is given, and what it reports."""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from leftinv.arrays import address, as_context, as_table, context_arguments
from leftinv.callbacks import Call
from leftinv.errors import Error
from leftinv.handle import Handle
from leftinv.library import Data, FilePath, Report, c_path, c_text, fill, library

Loss = Literal["likelihood", "reconstruction", "squared_error"]


@dataclass(frozen=True)
class Dataset:
    """Rows to train or to validate on. `context` has one row, or one for each."""

    x: ArrayLike
    targets: ArrayLike | None = None
    context: ArrayLike | None = None
    weights: ArrayLike | None = None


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

    def __init__(self, handle: Handle, data: Dataset, place: str = "") -> None:
        def beside(values: ArrayLike | None, sample: tuple[int, ...], what: str) -> Any:
            table = None if values is None else as_table(values, sample, what)
            if table is not None and len(table) != len(x):
                raise Error(f"{what}: expected {len(x)} rows, as x has, found {len(table)}")
            return table

        try:
            has_targets = data.targets is not None
            x = as_table(data.x, handle.input_shape if has_targets else handle.output_shape, "x")
            targets = beside(data.targets, handle.output_shape, "targets")
            weights = beside(data.weights, (1,), "weights")
            context = as_context(data.context, handle.context_size)
        except Error as error:
            raise Error(f"{place}{error}") from None
        self._arrays = (x, targets, weights, context)
        self._as_parameter_ = ctypes.pointer(
            Data(
                len(x), address(x), address(targets), *context_arguments(context), address(weights)
            )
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
    known = [*FitOptions.__annotations__, "validation"]
    if unknown := plain.keys() - known:
        raise Error(f"fit: expected options among {', '.join(known)}, found {min(unknown)}")

    frozen = plain.pop("frozen", ())
    names = [
        c_text(each, "fit, frozen") for each in ([frozen] if isinstance(frozen, str) else frozen)
    ]
    options.frozen = (ctypes.c_char_p * (len(names) + 1))(*names)
    if (checkpoint := plain.pop("checkpoint", None)) is not None:
        options.checkpoint = c_path(checkpoint, "fit, checkpoint")
    if (on_step := plain.pop("on_step", None)) is not None:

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
    loss: Loss | None,
    validation: float | Dataset | ArrayLike,
    options: FitOptions,
) -> FitReport:
    name = loss or ("likelihood" if data.targets is None else "squared_error")
    if name == "squared_error" and data.targets is None:
        raise Error("targets: expected them for this loss, found none")
    given, held_out = dict(options), None
    if isinstance(validation, Real):
        given["validation"] = validation
    else:
        rows = validation if isinstance(validation, Dataset) else Dataset(validation)
        if (rows.targets is None) != (data.targets is None):
            raise Error(
                "validation: expected targets in both sets of rows or in neither, found one"
            )
        held_out = HeldData(handle, rows, "validation, ")
    arguments = (handle, c_text(name, "loss"), HeldData(handle, data), held_out)
    return run_fit(Call(), "train", arguments, given)
