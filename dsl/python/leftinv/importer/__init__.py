"""Flows from PyTorch."""

from numpy.typing import ArrayLike

from leftinv.errors import Error
from leftinv.model import Model


def from_torch(flow: object, x: ArrayLike, context: ArrayLike | None = None) -> Model:
    """The flow as a model of ordinary layers, as it computes after eval(). It is left unchanged.

    x holds some rows of its data, and `context` their contexts. The model is compared with the
    flow on those rows and on wider ones, and a flow that it does not match is refused.
    """
    try:
        from leftinv.importer.conversion import convert
    except ImportError as error:
        raise Error(f"from_torch: expected PyTorch, found {error}") from error
    return convert(flow, x, context)
