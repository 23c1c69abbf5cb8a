"""A flow with weights and rows, and the results that every side must give."""

import ctypes
import math
import os
import sys
import zlib
from collections.abc import Callable
from functools import partial

import numpy as np
from flow_name import COUPLINGS, Flow
from flow_text import WRITINGS, Array, Library, Text, folded
from shared_libraries import STORE, library_of

KINDS = ["random", "trained"]
TRAINING_ROWS = 65536
TRAINING_STEPS = 1000
CHECKED_ROWS = 4096
ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda h: np.maximum(h, 0),
    "tanh": np.tanh,
    "silu": lambda h: h * (1 + np.tanh(h / 2)) / 2,
    "gelu": lambda h: h * (1 + np.vectorize(math.erf)(h / math.sqrt(2))) / 2,
}


def address(numbers: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(numbers.ctypes.data)


def random_weights(flow: Flow) -> Array:
    """The hidden layers have He's scale, so half of the ReLU units are active, and other ones for
    each row. The last layer is smaller, to keep eight couplings well conditioned."""
    random = np.random.default_rng(1)
    first, hidden = math.sqrt(2 / flow.kept), math.sqrt(2 / flow.hidden)
    scales = [first, 0.1, hidden, 0.1, 0.1 / math.sqrt(flow.hidden), 0.02]
    blocks = COUPLINGS * list(zip(scales, map(math.prod, flow.shapes), strict=True))
    return np.concatenate([random.normal(0, *block) for block in blocks], dtype=np.float32)


def clustered_rows(dimensions: int, rows: int, seed: int) -> Array:
    """Eight clusters on a curved surface of at most 8 dimensions, with noise of heavy tails."""
    fixed, random = np.random.default_rng(3), np.random.default_rng(seed)
    latent = min(dimensions, 8)
    centres = fixed.normal(size=(8, latent))
    straight, curved = fixed.normal(size=(2, latent, dimensions)) / math.sqrt(latent)
    z = centres[random.integers(8, size=rows)] + 0.4 * random.normal(size=(rows, latent))
    noise = 0.1 * random.laplace(size=(rows, dimensions))
    return (0.7 * (z @ straight + np.sin(2 * z @ curved)) + noise).astype(np.float32)


def trained_weights(flow: Flow) -> Array:
    """Trained by leftinv on first use, and kept."""
    x = clustered_rows(flow.dimensions, TRAINING_ROWS, seed=4)
    name = f"{flow}/{TRAINING_STEPS}/{zlib.crc32(x.tobytes()):08x}.npy".replace("/", "-")
    path = STORE / "weights" / name
    if not path.exists():
        print(f"Training {flow}", file=sys.stderr)
        weights = np.empty(flow.parameters, np.float32)
        train = library_of("training", flow).train_weights
        train(address(weights), address(x), ctypes.c_long(len(x)), TRAINING_STEPS)
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.npy")
        np.save(unfinished, weights)
        unfinished.replace(path)
    return np.load(path)


class Workload:
    def __init__(self, flow: Flow, kind: str, rows: int) -> None:
        """Random weights get normal rows, and trained ones get rows that training never saw."""
        self.flow, self.kind = flow, kind
        self.weights: Array
        self.x: Array
        if kind == "random":
            self.weights = random_weights(flow)
            self.x = np.random.default_rng(2).standard_normal((rows, flow.dimensions), np.float32)
        else:
            self.weights = trained_weights(flow)
            self.x = clustered_rows(flow.dimensions, rows, seed=2)
        self.couplings = folded(flow, self.weights)

        shares: list[Array] = []

        def activation(h: Array) -> Array:
            shares.append(np.mean(h > 0))
            return ACTIVATIONS[flow.activation](h)

        library = Library(np, activation, partial(np.asarray, dtype=float))
        log_prob = Text(flow, WRITINGS[flow.law][0], library).log_prob
        in_double = folded(flow, self.weights.astype(float))
        self.expected = log_prob(in_double, self.x[:CHECKED_ROWS].astype(float))
        self.active = float(np.mean(shares))

    def __str__(self) -> str:
        active = f", {self.active:.0%} of the units active" * (self.flow.activation == "relu")
        return f"{self.flow}, {self.kind} weights{active}"

    def check(self, side: str, log_prob: Array) -> None:
        """Ends the run unless these are the results for the first rows."""
        found, expected = log_prob[:CHECKED_ROWS], self.expected[: len(log_prob)]
        for row in np.flatnonzero(~np.isclose(found, expected, rtol=2e-4, atol=2e-3)):
            sys.exit(f"{self}: in row {row} NumPy gives {expected[row]}, and {side} {found[row]}")

    def check_loss(self, side: str, loss: float, rows: int) -> None:
        expected = -self.expected[:rows].mean()
        if not math.isclose(loss, expected, rel_tol=1e-4, abs_tol=1e-4):
            sys.exit(f"{self}: NumPy gives the loss {expected}, and {side} {loss}")
