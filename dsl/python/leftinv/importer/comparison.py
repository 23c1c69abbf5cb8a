"""Compares a model with the module that it was made from, both in double."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from leftinv.arrays import Array
from leftinv.errors import Error
from leftinv.importer.layers import BOUNDING
from leftinv.importer.reader import Flow, Reader
from leftinv.importer.steps import Indices
from leftinv.importer.tracer import numbers
from leftinv.model import Model

TOLERANCE = 5e-6  # of the size of a result plus the number of features
OWN_ROWS = 4096
WIDE_ROWS = 96
SHAKES = 32
WIDENINGS = 1, 2, 4, 10, 100, 1e4
PROBES = 8  # of each kind of wide row, from the first six kinds


@dataclass
class Rows:
    """The context has no columns if the flow takes none."""

    x: Array
    context: Array

    def __getitem__(self, rows: np.bool_ | NDArray[np.bool_] | Indices | slice) -> "Rows":
        return Rows(self.x[rows], self.context[rows])

    @property
    def given(self) -> Array | None:
        return self.context if self.context.shape[1] else None

    def tensors(self, context_shape: Sequence[int] | None) -> tuple[Tensor, Tensor | None]:
        """As the module's users would pass them."""
        if context_shape is None:
            return torch.tensor(self.x), None
        return torch.tensor(self.x), torch.tensor(self.context).reshape(-1, *context_shape)


def spread_of(table: Array) -> Array:
    """That of each column; for a constant one, its size."""
    deviation, size = table.std(axis=0), np.abs(table).max(axis=0)
    return np.where(deviation > 1e-14 * size, deviation, np.where(size > 0, size, 1))


def with_one_size_of_latent(sizes: Array) -> Array:
    """Layers mix the features, so each is as uncertain as the largest."""
    sizes[:, 1:] = sizes[:, 1:].max(axis=1, keepdims=True)
    return sizes


class Comparison:
    """An answer is a row of the log-density and then the latent."""

    def __init__(self, reader: Reader, flow: Flow, model: Model, own: Rows) -> None:
        self.reader, self.flow, self.model = reader, flow, model
        self.random = np.random.default_rng(0)
        self.centre = Rows(own.x.mean(axis=0), own.context.mean(axis=0))
        self.spread = Rows(spread_of(own.x), spread_of(own.context))
        self.own = own
        self.cpp_type = str(model.cpp_type)

    def run(self) -> dict[str, Array]:
        """Gives the probes. None is one of the user's rows, which a model file must not carry."""
        chosen = np.unique(np.linspace(0, len(self.own.x) - 1, OWN_ROWS).astype(np.int64))
        self._compare(self.own[chosen], self._theirs(self.own[chosen]), "your row", chosen)
        for clamp in self.reader.clamps:
            clamp.eps = 0

        kept = []
        for widening in WIDENINGS:
            for drawn in self._wide_rows(widening):
                if len(drawn.x) == 0:
                    continue
                answers = self._theirs_where_defined(drawn)
                usable = (np.abs(answers) < 1e100).all(axis=1)
                rows, answers = drawn[usable], answers[usable]
                exact = self._compare(rows, answers, f"a row {widening:g} times as wide as yours")
                kept.append(np.hstack([rows.x, rows.context, answers])[exact][:PROBES])
                if widening == 1:
                    self._require_an_inverse(rows)
        if not any(map(len, kept)):
            self._refuse("steady, finite answers near your rows", "none")
        table = np.vstack(kept)[: 6 * PROBES]
        n, c = self.own.x.shape[1], self.own.context.shape[1]
        parts = np.split(table, [n, n + c, n + c + 1], axis=1)
        names = "x", "context", "log_prob", "latent"
        return {name: part for name, part in zip(names, parts, strict=True) if part.size}

    def _wide_rows(self, widening: float) -> Iterator[Rows]:
        """From a wide normal around the user's rows, and from the model at wide latents."""

        def noise(like: Array) -> Array:
            return widening * self.random.standard_normal((WIDE_ROWS, len(like)))

        context = self.centre.context + self.spread.context * noise(self.spread.context)
        x = self.centre.x + self.spread.x * noise(self.spread.x)
        rows = Rows(x, context)
        yield self._on_support(rows)
        if "Uniform<" in self.cpp_type:
            x = self.model.sample(WIDE_ROWS, rows.given, seed=int(widening))
        else:
            x = self.model.forward(noise(self.spread.x), rows.given)
        yield self._on_support(Rows(x, context)[np.isfinite(x).all(axis=1)])

    def _on_support(self, rows: Rows) -> Rows:
        """Off a box or a circle our density is 0. A library may clamp or wrap the row instead."""
        if not any(word in self.cpp_type for word in BOUNDING):
            return rows
        return rows[self.model.log_prob(rows.x, rows.given) != -np.inf]

    def _tensors(self, rows: Rows) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """x, the context as users give it, and the embedded one."""
        x, c = rows.tensors(self.reader.context_shape)
        return x, c, None if c is None else self.reader.embedded(c.clone())

    def _theirs(self, rows: Rows) -> Array:
        x, c, embedded = self._tensors(rows)
        latent = self.flow.base.standardise(self.flow.to_latent(x.clone(), embedded), embedded)
        return np.column_stack([numbers(self.flow.log_prob(x, c)).ravel(), numbers(latent)])

    def _theirs_where_defined(self, rows: Rows) -> Array:
        """One row outside its domain makes a library reject the whole batch."""
        try:
            return self._theirs(rows)
        except Exception:
            half = len(rows.x) // 2
            if half == 0:
                return np.full((len(rows.x), 1 + rows.x.shape[1]), np.nan)
            parts = rows[:half], rows[half:]
            return np.vstack([self._theirs_where_defined(part) for part in parts])

    def _ours(self, rows: Rows) -> Array:
        answers = self.model.log_prob(rows.x, rows.given), self.model.inverse(rows.x, rows.given)
        return np.column_stack(answers)

    def _slack(self, row: Rows, wanted: Array) -> Array:
        """How far the module's own answer moves when a row is rounded as its constants were."""

        def shaken(one: Array, centre: Array, spread: Array) -> Array:
            step = 1e-7 * (spread + np.abs(one - centre)) + 1e-15 * np.abs(one)
            return one + step * self.random.standard_normal((SHAKES, len(centre)))

        x = shaken(row.x, self.centre.x, self.spread.x)
        context = shaken(row.context, self.centre.context, self.spread.context)
        moves = np.abs(self._theirs_where_defined(Rows(x, context)) - wanted)
        return np.asarray(10 * with_one_size_of_latent(moves).max(axis=0))

    def _saturates(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether rounding inside the flow, as at a sigmoid near 1, has taken a row's digits."""
        step = 1e-6 * (self.spread.x + np.abs(rows.x))
        latent = self.model.inverse(rows.x + step, rows.given)
        lost = np.abs(self.model.forward(latent, rows.given) - rows.x - step)
        kept = (lost <= step / 100).all(axis=1)
        return np.asarray(~kept & np.isfinite(latent).all(axis=1))

    def _compare(
        self, rows: Rows, wanted: Array, what: str, numbering: Indices | None = None
    ) -> NDArray[np.bool_]:
        """Tells which rows agree without any slack. The user's own have a `numbering`."""
        found = self._ours(rows)
        size = with_one_size_of_latent(np.abs(wanted))
        allowed = TOLERANCE * (rows.x.shape[1] + np.nan_to_num(size, posinf=0))
        error = np.abs(found - wanted)
        error[(found[:, 0] == -np.inf) & (wanted[:, 0] == -np.inf)] = 0
        exact = (error <= allowed).all(axis=1)
        for i in np.flatnonzero(~exact):
            slack = self._slack(rows[i : i + 1], wanted[i])
            is_at_an_edge = not np.isfinite(slack).all()
            if numbering is None and (is_at_an_edge or self._saturates(rows[i : i + 1])[0]):
                continue
            fits = error[i] <= allowed[i] + (0 if is_at_an_edge else slack)
            for column in np.flatnonzero(~fits)[:1]:
                answer = f"{'latent' if column else 'log_prob'} of {wanted[i, column]:.9g}"
                place = what if numbering is None else f"{what} {numbering[i]}"
                ours = f"that its layers give {found[i, column]:.9g}"
                self._refuse(f"the module's {answer} at {place}", ours)
        return np.asarray(exact)

    def _require_an_inverse(self, rows: Rows) -> None:
        """Samples come from the module's other direction, which log_prob never runs."""
        rows = rows[~self._saturates(rows)]
        if len(rows.x) == 0:
            return
        x, _, c = self._tensors(rows)
        try:
            again = numbers(self.flow.to_data(self.flow.to_latent(x, c), c))
        except (RuntimeError, AssertionError):  # it has no samples that ours could differ from
            return
        gaps = np.abs(again - rows.x) / (self.spread.x + np.abs(rows.x - self.centre.x))
        error = np.median(np.nan_to_num(gaps.max(axis=1), nan=np.inf))
        if error > 1e-4:
            self._refuse("two directions that undo each other", f"an error of {error:.2g}")

    def _refuse(self, expected: str, found: str) -> NoReturn:
        causes = list(self.reader.suspects())[:5]
        causes += [
            f"{self.reader.name(each)} clamps rows within {each.eps} of 0 and 1"
            for each in self.reader.clamps
            if each.eps
        ]
        if "Uniform<angles>" in self.cpp_type and (np.abs(self.own.x) > np.pi).any():
            causes.append("angles must lie between -pi and pi")
        raise Error(
            f"from_torch, {self.reader.name(self.reader.root)}: expected {expected}, found {found}"
            + "".join(f"\n  {cause}" for cause in causes)
        )
