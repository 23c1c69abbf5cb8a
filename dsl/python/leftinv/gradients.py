"""The functions of a model on plain rows, with their reverse-mode gradients."""

import math
from dataclasses import dataclass

import numpy as np

from leftinv.arrays import Array, Rows, Shape, address
from leftinv.callbacks import Call
from leftinv.handle import Handle
from leftinv.library import Gradients


@dataclass(frozen=True)
class Function:
    """One of those that leftinv_pull_back knows, with the shapes of one sample."""

    name: str
    takes: Shape
    gives: Shape

    def values(self, handle: Handle, rows: Rows) -> Array:
        result = np.empty((len(rows.points), math.prod(self.gives)))
        Call().run(self.name, handle, *rows.arguments(), address(result))
        return result

    def pull_back(
        self, handle: Handle, rows: Rows, cotangents: Array, with_parameters: bool
    ) -> tuple[Array, Array, Array | None]:
        """The gradients for each point, for its context, and for the parameters.

        Each row has its own context. One whose cotangent is 0 is left out, so it may lie where the
        model is not defined.
        """
        count, kept = len(cotangents), np.flatnonzero(cotangents.any(axis=1))
        context = None if rows.context is None else rows.context[kept]
        used, slopes = Rows((), rows.points[kept], context), cotangents[kept]
        found = [
            np.empty((len(slopes), size)) for size in (rows.points.shape[1], handle.context_size)
        ]
        parameters = np.empty(handle.parameter_count) if with_parameters else None
        out = Gradients(*map(address, (*found, parameters)))
        Call().run("pull_back", handle, self.name.encode(), *used.arguments(), address(slopes), out)

        def for_all_rows(gradients: Array) -> Array:
            result = np.zeros((count, gradients.shape[1]))
            result[kept] = gradients
            return result

        return for_all_rows(found[0]), for_all_rows(found[1]), parameters
