"""From a module and some rows to a model that has been compared with it."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from leftinv.arrays import Array, real_array
from leftinv.errors import Error
from leftinv.importer import layers
from leftinv.importer.classes import class_of
from leftinv.importer.comparison import Comparison, Rows
from leftinv.importer.flows import copy_in_double, is_flow, not_a_flow, read
from leftinv.importer.reader import Reader
from leftinv.importer.tracer import numbers
from leftinv.model import Model


def finite_array(values: ArrayLike, what: str) -> Array:
    array = numbers(values) if isinstance(values, torch.Tensor) else real_array(values, what)
    for place in np.argwhere(~np.isfinite(np.atleast_1d(array)))[:1]:
        found = np.atleast_1d(array)[tuple(place)]
        raise Error(f"from_torch, {what}, row {place[0]}: expected finite numbers, found {found}")
    return array


def own_rows(x: ArrayLike, context: ArrayLike | None) -> tuple[Rows, Sequence[int] | None]:
    """With the shape of one context."""
    points = np.atleast_2d(finite_array(x, "x"))
    if points.size == 0:
        raise Error(f"from_torch, x: expected at least one row, found the shape {points.shape}")
    points = points.reshape(len(points), -1)
    if context is None:
        return Rows(points, points[:, :0]), None
    given = np.atleast_2d(finite_array(context, "context"))
    if len(given) not in (1, len(points)) or given.size == 0:
        found = f"the shape {given.shape}"
        raise Error(f"from_torch, context: expected 1 or {len(points)} rows, found {found}")
    table = np.broadcast_to(given.reshape(len(given), -1), (len(points), given[0].size))
    return Rows(points, table.copy()), given.shape[1:]


def convert(module: object, x: ArrayLike, context: ArrayLike | None) -> Model:
    if not isinstance(module, nn.Module) or not is_flow(module):
        raise Error(not_a_flow(module))
    own, context_shape = own_rows(x, context)
    try:
        with copy_in_double(module) as ours, np.errstate(all="ignore"):
            reader = Reader(ours, own.x.shape[1], context_shape)
            flow = read(reader, ours)
            # It fails here, and not after the compiler has run, if the rows do not fit it.
            flow.log_prob(*own[:2].tensors(context_shape))
            made = layers.joined([*reader.head, *flow.base.layers, *flow.layers])
            model = layers.model_of(made, reader.features)
            model.probes = Comparison(reader, flow, model, own).run()
            return model
    except Error:
        raise
    except Exception as error:
        given = "no context" if context is None else f"contexts of the shape {context_shape}"
        raise Error(
            f"from_torch, module ({class_of(module)}): expected one that runs on rows of "
            f"{own.x.shape[1]} features with {given}, found {type(error).__name__}: {error}"
        ) from error
