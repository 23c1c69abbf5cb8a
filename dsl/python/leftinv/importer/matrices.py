"""The blocks with which Orthogonal and Linear give a known matrix."""

import numpy as np

from leftinv.arrays import Array

LOG_SCALE_LIMIT = 7  # of layers/factors.hpp


def reflect(matrix: Array, i: int, v: Array) -> None:
    matrix[i:] -= np.outer(2 / (v @ v) * v, v @ matrix[i:])


def orthogonal_blocks(q: Array) -> list[Array]:
    """q = H_0 ... H_(n-1) D, where H_i reflects along (0, ..., 0, 1, the rest of row i)."""
    rest, reflectors = q.copy(), np.eye(len(q))
    for i in range(len(q)):
        v = rest[i:, i].copy()
        v[0] += np.copysign(np.linalg.norm(v), v[0])
        reflectors[i, i:] = v / v[0]
        reflect(rest, i, reflectors[i, i:])
    return [reflectors, (np.diag(rest) > 0).astype(np.float64)]


def fits_linear(weight: Array) -> bool:
    """A Linear is n reflections times a matrix of positive determinant."""
    return bool(np.linalg.slogdet(weight)[0] == (-1) ** len(weight))


def factors_of(weight: Array) -> tuple[Array, Array, Array]:
    """Reflectors, and L and U with a positive diagonal: weight = H_0 ... H_(n-1) L U.

    Each reflection takes the next column of the Schur complement to its axis, or near it: to fix a
    column that is there already would take a reflector without bound.
    """
    n = len(weight)
    upper, lower, reflectors = weight.copy(), np.eye(n), np.eye(n)
    for i in range(n):
        v = upper[i:, i].copy()
        if i < n - 1:
            if v[0] > 0.99 * np.linalg.norm(v):
                v[1] += np.copysign(0.2 * v[0], v[1])
            v[0] -= np.linalg.norm(v)
        reflectors[i, i:] = v / v[0]
        reflect(upper, i, reflectors[i, i:])
        reflect(lower[:, :i], i, reflectors[i, i:])
        lower[i + 1 :, i] = upper[i + 1 :, i] / upper[i, i]
        upper[i + 1 :] -= np.outer(lower[i + 1 :, i], upper[i])
    return reflectors, lower, np.triu(upper)


def triangles_of(lower: Array, upper: Array) -> Array:
    triangles = (np.tril(lower, -1) + np.triu(upper, 1)) * np.sqrt(len(lower))
    logs = np.log(np.diag(upper))
    np.fill_diagonal(triangles, logs / (1 - np.abs(logs) / LOG_SCALE_LIMIT))
    return np.asarray(triangles)
