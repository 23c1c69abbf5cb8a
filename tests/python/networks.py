"""The types that the tests share, since each takes seconds to compile, and their answer keys."""

import re
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
GAUSSIAN = "Bijective<On<Vec<3>>, ActNorm>"
CONDITIONAL = (
    "Bijective<Context<3>, Repeat<2, Coupling<2, Affine, MlpWith<Tanh, 8>>, Reverse>, ActNorm>"
)
MEAN, DEVIATION = np.array([1.0, -2.0, 30.0]), np.array([0.5, 2.0, 10.0])


def shaken(model):
    """A new flow is the identity, which would hide most mistakes."""
    rng = np.random.default_rng(2)
    names = [name for name in model.block_names() if name.endswith(("weight", "bias"))]
    model.set_blocks({name: 0.3 * rng.normal(size=model.block(name).shape) for name in names})
    return model


def make_normal(gaussian, mean=MEAN, deviation=DEVIATION):
    gaussian.set_blocks({"1.centre": mean, "1.spread": deviation, "1.ready": [1]})
    return gaussian


def normal_log_density(x, mean=MEAN, deviation=DEVIATION):
    return (-0.5 * ((x - mean) / deviation) ** 2 - np.log(deviation * np.sqrt(2 * np.pi))).sum(-1)


def differences(function, x, step=1e-6):
    """Central differences along the last axis of x, as a new last axis."""
    shifts = step * np.eye(x.shape[-1])
    return np.stack([(function(x + h) - function(x - h)) / (2 * step) for h in shifts], -1)


def manual_blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```python\n(.*?)```", text)
    assert blocks
    return blocks
