"""The flow's log_prob, written once and leanly for NumPy, JAX, PyTorch and ONNX."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flow_name import BINS, COUPLINGS, Flow

Array = Any
LIMIT = math.log(1000)
BOUND = 5.0


@dataclass
class Library:
    xp: Any  # with NumPy's names
    activation: Callable[[Array], Array]
    floats: Callable[[Array], Array]  # of a NumPy constant, or of the library's own truth values


def folded(flow: Flow, weights: Array) -> list[list[Array]]:
    """W' and b of each map of each coupling, last coupling first, with the reversals built in.

    The couplings then change the front and the back half in turn. The middle one of an odd number
    of coordinates is changed by all of them, and comes after the half.
    """
    ends = np.cumsum([math.prod(shape) for shape in flow.shapes])
    couplings = []
    for turn, numbers in enumerate(weights.reshape(COUPLINGS, -1)[::-1]):
        w0, b0, w1, b1, w2, b2 = map(np.reshape, np.split(numbers, ends[:-1]), flow.shapes)
        outputs = np.arange(len(b2)).reshape(-1, flow.changed)
        if turn % 2 == 0:
            w0, order = w0[:, ::-1], outputs[:, ::-1].ravel()
        else:
            order = np.roll(outputs, flow.kept - flow.changed, axis=1).ravel()
        couplings.append([part.T.copy() for part in (w0, b0, w1, b1, w2[order], b2[order])])
    return couplings


def soft_clip(raw: Array, limit: float) -> Array:
    return raw / (abs(raw) * (1 / limit) + 1)


class Law:
    """An invertible map of each of n coordinates, whose numbers lie n columns apart."""

    def __init__(self, library: Library, n: int) -> None:
        self.library, self.xp, self.n = library, library.xp, n

    def numbers(self, given: Array, first: int, count: int = 1) -> Array:
        return given[:, first * self.n : (first + count) * self.n]

    def undo(self, y: Array, given: Array) -> tuple[Array, Array]:
        """x, and the logarithm of dy/dx."""
        raise NotImplementedError


class Affine(Law):
    def undo(self, y: Array, given: Array) -> tuple[Array, Array]:
        log_scale = soft_clip(self.numbers(given, 0), 3)
        return (y - self.numbers(given, 1)) / self.xp.exp(log_scale), log_scale


class Spline(Law):
    def find_bin(self, share: Array, sizes: Array, slopes: Array) -> list[Array]:
        """The sums of the widths and of the heights, and the level at `share` of the latter. Then
        the corner, the width, the height and the two raw slopes of the bin with that level."""
        raise NotImplementedError

    def undo(self, y: Array, given: Array) -> tuple[Array, Array]:
        xp = self.xp
        sizes = xp.exp(soft_clip(self.numbers(given, 0, 2 * BINS), LIMIT / 2))
        share = (xp.clip(y, -BOUND, BOUND) + BOUND) * (0.5 / BOUND)
        found = self.find_bin(share, sizes, self.numbers(given, 2 * BINS, BINS - 1))
        across, up, level, left, below, width, height = found[:7]
        d0, d1 = (xp.exp(soft_clip(raw, LIMIT)) for raw in found[7:])

        s = height * across / (width * up)
        twice_s = s * 2
        climbed = (level - below) / height
        bend = d0 + d1 - twice_s
        b, c = d0 - climbed * bend, twice_s * climbed
        t = c / (b + xp.sqrt(b * b + (s - b) * c * 2))
        r = 1 - t
        ratio = s / (s + bend * t * r)
        slope = ratio * ratio * ((d1 * t + twice_s * r) * t + d0 * r * r)
        x = (left + t * width) / across * (2 * BOUND) - BOUND
        outside = abs(y) >= BOUND
        return xp.where(outside, y, x), xp.where(outside, 0.0, xp.log(slope))


class SplineByChoices(Spline):
    """A chain of `where`, which a compiler fuses."""

    def find_bin(self, share: Array, sizes: Array, slopes: Array) -> list[Array]:
        zero = share * 0
        widths = [self.numbers(sizes, k) for k in range(BINS)]
        heights = [self.numbers(sizes, BINS + k) for k in range(BINS)]
        knots = [zero, *(self.numbers(slopes, k) for k in range(BINS - 1)), zero]
        bins = [[zero, zero, widths[0], heights[0], knots[0], knots[1]]]
        across, up = widths[0], heights[0]
        for k in range(1, BINS):
            bins.append([across, up, widths[k], heights[k], knots[k], knots[k + 1]])
            across, up = across + widths[k], up + heights[k]

        level, found = share * up, bins[0]
        for later in bins[1:]:
            reached = level >= later[1]
            found = [self.xp.where(reached, *pair) for pair in zip(later, found, strict=True)]
        return [across, up, level, *found]


class SplineByProducts(Spline):
    """Products with matrices of 0 and ±1, for a runtime that pays for each operation."""

    def __init__(self, library: Library, n: int) -> None:
        super().__init__(library, n)

        def over_bins(matrix: Array) -> Array:
            return library.floats(np.kron(matrix, np.eye(n)))

        self.sum = over_bins(np.ones((BINS, 1)))
        self.sum_of_knots = over_bins(np.ones((BINS - 1, 1)))
        self.sums_before = over_bins(1 - np.tri(BINS))
        self.repeat = over_bins(np.ones((1, BINS)))
        self.minus_next = over_bins(np.eye(BINS) - np.eye(BINS, k=-1))

    def find_bin(self, share: Array, sizes: Array, slopes: Array) -> list[Array]:
        widths, heights = self.numbers(sizes, 0, BINS), self.numbers(sizes, BINS, BINS)
        lefts, belows = widths @ self.sums_before, heights @ self.sums_before
        across, up = widths @ self.sum, heights @ self.sum
        level = share * up
        chosen = self.library.floats(level @ self.repeat >= belows) @ self.minus_next
        box = [(chosen * each) @ self.sum for each in (lefts, belows, widths, heights)]
        ends = [(self.numbers(chosen, k, BINS - 1) * slopes) @ self.sum_of_knots for k in (1, 0)]
        return [across, up, level, *box, *ends]


# Every way to write each law. A peer counts with its fastest.
WRITINGS: dict[str, list[type[Law]]] = {
    "affine": [Affine],
    "spline": [SplineByChoices, SplineByProducts],
}


class Text:
    def __init__(self, flow: Flow, writing: type[Law], library: Library) -> None:
        self.kept, self.changed = flow.kept, flow.changed
        self.law, self.library = writing(library, flow.changed), library

    def log_prob(self, couplings: list[list[Array]], y: Array) -> Array:
        """`couplings` are as `folded` gives them."""
        xp, f, kept, changed = self.library.xp, self.library.activation, self.kept, self.changed
        u, v = y[:, changed : kept + changed], y[:, 0:changed]
        total = None
        for w0, b0, w1, b1, w2, b2 in couplings:
            v, log_slope = self.law.undo(v, f(f(u @ w0 + b0) @ w1 + b1) @ w2 + b2)
            total = log_slope if total is None else total + log_slope
            if kept == changed:
                u, v = v, u
            else:
                u, v = v[:, 0:kept], xp.concatenate([u, v[:, kept:changed]], 1)

        constant = -0.5 * (kept + changed) * math.log(2 * math.pi)
        if kept == changed:
            return constant - xp.sum(total + (u * u + v * v) * 0.5, 1)
        return constant - xp.sum(total + v * v * 0.5, 1) - xp.sum(u * u, 1) * 0.5
