"""Injective and invertible networks whose properties the compiler has proved."""

from leftinv.chains import ChainOptions, Chains, diagnose_chains, sample_chains
from leftinv.densities import LogDensity
from leftinv.errors import Error
from leftinv.half_precision import HalfPrecision
from leftinv.importance import WeightedSamples
from leftinv.importer import from_torch
from leftinv.model import Model, load
from leftinv.training import Dataset, FitOptions, FitReport

__all__ = [
    "ChainOptions",
    "Chains",
    "Dataset",
    "Error",
    "FitOptions",
    "FitReport",
    "HalfPrecision",
    "LogDensity",
    "Model",
    "WeightedSamples",
    "diagnose_chains",
    "from_torch",
    "load",
    "sample_chains",
]
