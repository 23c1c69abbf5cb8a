"""Scores the examples' posteriors by sbibm's classifier test: 0.5 is perfect and 1 is worst."""

import argparse
import bz2
import subprocess
import zipfile
from pathlib import Path

import numpy as np
from simulators import TASKS, Rows
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier

SIMULATIONS = 10_000
SAMPLES = 10_000


def c2st(reference: Rows, samples: Rows) -> float:
    """The accuracy of a classifier that tells the two apart, with the benchmark's settings."""
    rows = (np.vstack([reference, samples]) - reference.mean(0)) / reference.std(0, ddof=1)
    labels = np.repeat([0, 1], [len(reference), len(samples)])
    width = 10 * reference.shape[1]
    classifier = MLPClassifier((width, width), max_iter=10_000, random_state=1)
    folds = KFold(5, shuffle=True, random_state=1)
    return float(cross_val_score(classifier, rows.astype(np.float32), labels, cv=folds).mean())


def published(wheel: Path, task: str, observation: int, name: str) -> Rows:
    with zipfile.ZipFile(wheel) as files:
        content = files.read(f"sbibm/tasks/{task}/files/num_observation_{observation}/{name}")
    text = (bz2.decompress(content) if name.endswith(".bz2") else content).decode()
    return np.loadtxt(text.splitlines(), delimiter=",", skiprows=1, ndmin=2)


def write(path: Path, names: list[str], rows: Rows) -> Path:
    np.savetxt(path, rows, delimiter=",", header=",".join(names), comments="")
    return path


def run_example(programs: Path, name: str, out: Path, *arguments: object) -> None:
    out.mkdir(parents=True, exist_ok=True)
    command = [str(part) for part in (programs / f"examples.{name}", "--out", out, *arguments)]
    with (out / "log.txt").open("w") as log:
        subprocess.run(command, check=True, stdout=log, stderr=subprocess.STDOUT)


def posteriors(run: str, options: argparse.Namespace) -> Rows:
    """For each observation, its samples."""
    name, _, method = run.partition(":")
    task = TASKS[name]
    out = options.out / run.replace(":", "_")
    out.mkdir(parents=True, exist_ok=True)
    theta, x = task.simulate(np.random.default_rng(options.seed), SIMULATIONS)
    parameters = [f"t{i}" for i in range(theta.shape[1])]
    data = [f"x{i}" for i in range(x.shape[1])]
    table = write(out / "simulations.csv", parameters + data, np.hstack([theta, x]))
    rows = [published(options.wheel, name, i, "observation.csv") for i in options.observations]
    observed = write(out / "observed.csv", data, np.vstack(rows))
    bounds = ",".join(f"{each}={-task.bound}:{task.bound}" for each in parameters)
    asked = ("--bounds", bounds, "--given", observed, "--samples", SAMPLES)
    if method == "likelihood":
        model = out / "likelihood"
        run_example(options.programs, "density", model, table, "--context", ",".join(parameters))
        run_example(options.programs, "posterior", out, model, *asked)
    else:
        run_example(options.programs, "density", out, table, "--context", ",".join(data), *asked)
    drawn = np.genfromtxt(out / "samples.csv", delimiter=",", names=True)
    return np.column_stack([drawn[each] for each in parameters]).reshape(len(rows), SAMPLES, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runs",
        nargs="*",
        default=["two_moons", "slcp", "slcp:likelihood"],
        help=f"TASK, or with a uniform prior TASK:likelihood; the tasks are {', '.join(TASKS)}",
    )
    parser.add_argument("--observations", nargs="+", type=int, default=[1, 2, 3, 4])
    parser.add_argument("--seed", type=int, default=1, help="of the simulations")
    for path in ("--wheel", "--programs", "--out"):
        parser.add_argument(path, type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    for run in options.runs:
        if run.removesuffix(":likelihood") not in TASKS:
            parser.error(f"expected one of the tasks {', '.join(TASKS)}, found {run}")

    for run in options.runs:
        task = run.partition(":")[0]
        samples = posteriors(run, options)
        scores = [
            c2st(published(options.wheel, task, i, "reference_posterior_samples.csv.bz2"), drawn)
            for i, drawn in zip(options.observations, samples, strict=True)
        ]
        outside = int((np.abs(samples) > TASKS[task].bound).any(axis=2).sum())
        each = " ".join(f"{score:.3f}" for score in scores)
        print(f"{run}: {np.mean(scores):.3f} ({each}), {outside} outside the prior", flush=True)


if __name__ == "__main__":
    main()
