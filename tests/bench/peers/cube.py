"""Trains neuraloperator's FNO on the flows of tests/bench/cube.cpp, with the same budget.

Usage: cube.py FOLDER OURS [STEPS [RATE [SEED]]], where OURS is the line that our program printed.
"""

import math
import statistics
import sys
import time
from pathlib import Path

import neuralop
import numpy as np
import torch
from neuralop.losses import LpLoss
from neuralop.models import FNO

SIDE = 16
TRAINING = 400
HELD_OUT = 50
BATCH = 8
WARMUP = 30


def train(model: FNO, x: torch.Tensor, y: torch.Tensor, steps: int, rate: float) -> float:
    """Returns the median seconds of a step."""
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=1e-4, foreach=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda k: min(1, (k + 1) / WARMUP) * (1 + math.cos(math.pi * k / steps)) / 2
    )
    loss = LpLoss(d=3, p=2, reduction="mean")
    epochs = math.ceil(steps * BATCH / TRAINING)
    order = torch.cat([torch.randperm(TRAINING) for _ in range(epochs)])
    times = []
    for rows in order.split(BATCH)[:steps]:
        start = time.process_time()
        optimiser.zero_grad()
        loss(model(x[rows]), y[rows]).backward()
        optimiser.step()
        schedule.step()
        times.append(time.process_time() - start)
    return statistics.median(times)


def main() -> None:
    folder = Path(sys.argv[1])
    ours = [float(word) for word in sys.argv[2].split()]
    given = [float(word) for word in sys.argv[3:]]
    steps, rate, seed = given + [1000, 0.015, 1][len(given) :]
    torch.set_num_threads(1)
    torch.manual_seed(int(seed))
    x, y = (
        torch.from_numpy(np.load(folder / f"{name}.npy")).reshape(-1, 1, SIDE, SIDE, SIDE)
        for name in ("phases", "pressure")
    )
    # On the validation flows, domain padding and ten modes in 12 channels were no better.
    model = FNO((8, 8, 8), 1, 1, hidden_channels=16, n_layers=4)
    seconds = train(model, x, y, int(steps), rate)

    def error_from(first: int) -> float:
        rows = slice(first, first + HELD_OUT)
        with torch.no_grad():
            return float(LpLoss(d=3, p=2, reduction="mean")(model(x[rows]), y[rows]))

    size = sum(p.numel() * (2 if p.is_complex() else 1) for p in model.parameters())
    theirs = [size, seconds, error_from(TRAINING), error_from(TRAINING + HELD_OUT)]
    print(f"{'':24}{'parameters':>12}{'step, ms':>10}{'validation':>12}{'test':>8}")
    for name, row in (("leftinv", ours), (f"neuraloperator {neuralop.__version__}", theirs)):
        print(f"{name:24}{row[0]:12.0f}{1e3 * row[1]:10.1f}{row[2]:12.4f}{row[3]:8.4f}")
    print(f"error ratio {ours[3] / theirs[3]:.2f}, step {theirs[1] / ours[1]:.2f} times faster")


if __name__ == "__main__":
    main()
