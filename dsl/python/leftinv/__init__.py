"""Injective and invertible networks whose properties the compiler has proved."""

from leftinv.errors import Error
from leftinv.model import Model, load
from leftinv.training import Dataset, FitOptions, FitReport

__all__ = ["Dataset", "Error", "FitOptions", "FitReport", "Model", "load"]
