"""Weight matrices rounded to half precision."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from leftinv.arrays import Rows
from leftinv.callbacks import Call
from leftinv.errors import Error
from leftinv.handle import Handle
from leftinv.library import HalfReport, library

if TYPE_CHECKING:
    from leftinv.model import Model


@dataclass(frozen=True)
class HalfPrecision:
    model: "Model"
    rounded: list[str]
    """The names of blocks."""
    kept: dict[str, str]
    """The matrices that half precision cannot hold well, each with the reason."""
    is_in_nats: bool
    """A point's error is the change of its log_prob, or else the greatest change of an output."""
    mean_error: float
    """NaN unless points were given."""
    largest_error: float


def round_to_half(
    model: "Model", handle: Handle, x: ArrayLike | None, context: ArrayLike | None
) -> HalfPrecision:
    """Changes the handle of a model that nobody else has seen."""
    report = HalfReport()
    if x is not None:
        has_density = library().leftinv_has_density(handle)
        shape = handle.output_shape if has_density else handle.input_shape
        rows = Rows.of(x, shape, context, handle.context_size, "in_half_precision")
        Call().run("round_to_half", handle, *rows.arguments(), report)
    elif context is None:
        Call().run("round_to_half", handle, 0, None, None, 0, report)
    else:
        raise Error("in_half_precision: expected points with the context, found none")
    kept = range(report.kept_count)
    return HalfPrecision(
        model,
        [os.fsdecode(report.rounded[i]) for i in range(report.rounded_count)],
        {os.fsdecode(report.kept[i]): report.reasons[i].decode() for i in kept},
        bool(report.is_in_nats),
        report.mean_error,
        report.largest_error,
    )
