"""Priors and simulators of sbibm (Lueckmann, Boelts, Greenberg, Goncalves and Macke 2021)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Rows = NDArray[np.float64]


def two_moons(random: Generator, count: int) -> tuple[Rows, Rows]:
    theta = random.uniform(-1, 1, (count, 2))
    angle = random.uniform(-np.pi / 2, np.pi / 2, count)
    radius = random.normal(0.1, 0.01, count)
    first = radius * np.cos(angle) + 0.25 - np.abs(theta[:, 0] + theta[:, 1]) / np.sqrt(2)
    second = radius * np.sin(angle) + (theta[:, 1] - theta[:, 0]) / np.sqrt(2)
    return theta, np.column_stack([first, second])


def slcp(random: Generator, count: int) -> tuple[Rows, Rows]:
    """Four points of a normal in the plane, whose mean and covariance are the parameters."""
    theta = random.uniform(-3, 3, (count, 5))
    first, second = theta[:, 2] ** 2, theta[:, 3] ** 2
    shared = np.tanh(theta[:, 4]) * first * second
    covariance = np.column_stack([first**2, shared, shared, second**2]).reshape(count, 2, 2)
    factor = np.linalg.cholesky(covariance + 1e-6 * np.eye(2))
    points = theta[:, None, :2] + random.normal(size=(count, 4, 2)) @ factor.transpose(0, 2, 1)
    return theta, points.reshape(count, 8)


def gaussian_linear(random: Generator, count: int) -> tuple[Rows, Rows]:
    theta = random.normal(0, np.sqrt(0.1), (count, 10))
    return theta, random.normal(theta, np.sqrt(0.1))


def gaussian_linear_uniform(random: Generator, count: int) -> tuple[Rows, Rows]:
    theta = random.uniform(-1, 1, (count, 10))
    return theta, random.normal(theta, np.sqrt(0.1))


def gaussian_mixture(random: Generator, count: int) -> tuple[Rows, Rows]:
    theta = random.uniform(-10, 10, (count, 2))
    return theta, random.normal(theta, random.choice([1, 0.1], (count, 1)))


def bernoulli_glm(random: Generator, count: int) -> tuple[Rows, Rows]:
    """Spikes in 100 bins, from an offset and a smooth filter of a fixed stimulus."""
    difference = np.eye(9) - np.eye(9, k=-1)
    roughness = difference @ difference + np.diag(np.sqrt(np.arange(9) / 9))
    precision = np.zeros((10, 10))
    precision[0, 0] = 0.5
    precision[1:, 1:] = roughness.T @ roughness
    theta = random.multivariate_normal(np.zeros(10), np.linalg.inv(precision), count)
    stimulus = np.random.RandomState(42).randn(100)
    lagged = [np.concatenate([np.zeros(lag), stimulus[: 100 - lag]]) for lag in range(9)]
    design = np.column_stack([np.ones(100), *lagged])
    spikes = random.random((count, 100)) < 1 / (1 + np.exp(-theta @ design.T))
    return theta, spikes @ design


@dataclass(frozen=True)
class Task:
    """`simulate` gives parameters from the prior, and their data."""

    simulate: Callable[[Generator, int], tuple[Rows, Rows]]
    bound: float = np.inf  # on the size of each parameter


TASKS = {
    "two_moons": Task(two_moons, 1),
    "slcp": Task(slcp, 3),
    "gaussian_linear": Task(gaussian_linear),
    "gaussian_linear_uniform": Task(gaussian_linear_uniform, 1),
    "gaussian_mixture": Task(gaussian_mixture, 10),
    "bernoulli_glm": Task(bernoulli_glm),
}
