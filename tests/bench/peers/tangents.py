"""Gives neural-tangents the inputs of tangents.cpp, and compares Gram matrices and times.

It is compiled before it is timed, and its best size of batch counts.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import jax
import neural_tangents as nt
import numpy as np
from neural_tangents import stax
from numpy.typing import NDArray

jax.config.update("jax_enable_x64", val=True)
SCALES = {"W_std": 2**0.5, "b_std": 0.1**0.5}
DENSE = stax.Dense(64, **SCALES)
CONVOLUTIONS = 3 * [stax.Conv(64, (3, 3), padding="SAME", **SCALES), stax.Relu()]
# The layers, the shape of a sample, the sizes of batch, and the target.
CASES = {
    "pooled": ([*CONVOLUTIONS, stax.GlobalAvgPool()], (8, 8, 1), (5, 10, 20), 15),
    "flattened": ([*CONVOLUTIONS, stax.Flatten()], (28, 28, 1), (10, 25, 200), 8),
    "gelu": (2 * [DENSE, stax.Gelu()], (64,), (599, 1797), 1),
}


def timed(kernel: Callable[..., object], x: object) -> tuple[float, NDArray[np.float64]]:
    start = time.process_time()
    found = np.asarray(kernel(x, None, "ntk"))
    return time.process_time() - start, found


def compare(folder: Path, name: str) -> None:
    layers, shape, batches, target = CASES[name]
    x, ours, seconds = (np.load(folder / f"{name}-{part}.npy") for part in ("x", "ntk", "seconds"))
    x = jax.numpy.asarray(x.reshape(-1, *shape))
    whole = jax.jit(stax.serial(*layers, DENSE)[2], static_argnums=2)
    times = {}
    for batch in batches:
        kernel = whole if batch == len(x) else nt.batch(whole, batch, device_count=0)
        timed(kernel, x[: 2 * batch])
        runs = [timed(kernel, x)]
        while sum(run[0] for run in runs) < 5:
            runs.append(timed(kernel, x))
        times[batch] = min(run[0] for run in runs)
        gap = np.abs(runs[0][1] - ours).max() / np.abs(ours).max()
        if runs[0][1].dtype != np.float64 or gap > 1e-7:
            sys.exit(f"{name}: expected the same Gram matrix in float64, found a gap of {gap}")
    best = min(times, key=lambda batch: times[batch])
    print(
        f"{name}, {len(x)} rows: {seconds[0]:.3f} s, neural-tangents {nt.__version__} "
        f"{times[best]:.3f} s in batches of {best}, {times[best] / seconds[0]:.1f} times faster "
        f"(target {target})",
        flush=True,
    )


if __name__ == "__main__":
    for case in CASES:
        compare(Path(sys.argv[1]), case)
