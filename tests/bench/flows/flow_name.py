"""Repeat<8, Coupling<D, Law, MlpWith<Activation, H, H>>, Reverse>, as a command line names it."""

import argparse
import math
import re
from dataclasses import dataclass

COUPLINGS = 8
BINS = 8
LAWS = {"affine": "Affine", "spline": f"Spline<{BINS}>"}
ACTIVATIONS = {"relu": "ReLU", "tanh": "Tanh", "silu": "SiLU", "gelu": "GELU"}
FORM = f"D/LAW/H[/ACTIVATION], with {' or '.join(LAWS)}, and one of {', '.join(ACTIVATIONS)}"


@dataclass(frozen=True)
class Flow:
    dimensions: int
    law: str
    hidden: int
    activation: str = "relu"

    def __str__(self) -> str:
        return f"{self.dimensions}/{self.law}/{self.hidden}/{self.activation}".removesuffix("/relu")

    @property
    def in_cpp(self) -> str:
        return f"{self.dimensions},{LAWS[self.law]},{self.hidden},{ACTIVATIONS[self.activation]}"

    @property
    def kept(self) -> int:
        return self.dimensions // 2

    @property
    def changed(self) -> int:
        return self.dimensions - self.kept

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """Of W and b for the three maps of a coupling, in the order of Model::parameters()."""
        h, outputs = self.hidden, self.changed * (2 if self.law == "affine" else 3 * BINS - 1)
        return [(h, self.kept), (h,), (h, h), (h,), (outputs, h), (outputs,)]

    @property
    def parameters(self) -> int:
        return COUPLINGS * sum(map(math.prod, self.shapes))


def flow_named(name: str) -> Flow:
    pattern = rf"(\d+)/({'|'.join(LAWS)})/(\d+)(?:/({'|'.join(ACTIVATIONS)}))?"
    parts = re.fullmatch(pattern, name.lower())
    if not parts or int(parts[1]) < 2 or int(parts[3]) < 1:
        raise argparse.ArgumentTypeError(f"expected {FORM}, D >= 2 and H >= 1; found '{name}'")
    return Flow(int(parts[1]), parts[2], int(parts[3]), parts[4] or "relu")
