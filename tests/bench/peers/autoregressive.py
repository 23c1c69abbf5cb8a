"""Times zuko's MAF, and leaves its weights and samples in a folder. Prints "MEASURE SECONDS"."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import zuko

import leftinv

ROWS = 4096
FEATURES = 16


def seconds_of(call: Callable[[], object]) -> float:
    """The least processor time of several calls."""
    times = []
    for _ in range(8):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def main(folder: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    flow = zuko.flows.MAF(FEATURES, transforms=5, hidden_features=(64, 64))
    leftinv.from_torch(flow, torch.randn(64, FEATURES)).save(folder / "model.safetensors")
    with torch.inference_mode():
        density = flow()
        z = torch.randn(ROWS, FEATURES)
        x = density.transform.inv(z)
        np.save(folder / "z.npy", z.numpy())
        np.save(folder / "x.npy", x.numpy())
        print("sample", seconds_of(lambda: density.sample((ROWS,))))
        print("log_prob", seconds_of(lambda: density.log_prob(x)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
