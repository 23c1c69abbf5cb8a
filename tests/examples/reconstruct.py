"""The reconstruct example on files as users save them."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(os.environ["LEFTINV_EXAMPLES"]) / "examples.reconstruct"
HEIGHT, WIDTH = 8, 12
PIXELS = HEIGHT * WIDTH


def waves(count, seed):
    """Images in a space of three dimensions, from about 100 to 300."""
    down, across = np.mgrid[:HEIGHT, :WIDTH]
    basis = np.array([np.sin(across / 2), np.cos(across / 2), np.sin(down / 3 + across / 5)])
    weights = np.random.default_rng(seed).uniform(-40, 40, (count, 3))
    return 200 + weights @ basis.reshape(3, PIXELS)


RNG = np.random.default_rng(1)
IMAGES, TRUTH = waves(10, 2), waves(2, 3)
MATRIX = RNG.uniform(0, 1, (30, PIXELS)) * (RNG.random((30, PIXELS)) < 0.2)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def attempt(shape="8x12", noise="1", **arrays):
    arrays = {"train": IMAGES, "matrix": MATRIX, "measurements": TRUTH @ MATRIX.T} | arrays
    if not isinstance(noise, str):
        np.save("noise.npy", noise)
        noise = "noise.npy"
    command = [str(PROGRAM), "--quick", "--steps", "100", "--out", "out", "--noise", noise]
    command += ["--shape", shape] if shape else []
    for name, array in arrays.items():
        np.save(name, array)
        command += [f"--{name}", f"{name}.npy"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def restored(**arguments):
    result = attempt(**arguments)
    assert result.returncode == 0, result.stderr
    return np.load("out/restored.npy")


def relative_error(found):
    return np.linalg.norm(found - TRUTH) / np.linalg.norm(TRUTH - 200)


def test_the_layout_of_the_files_changes_nothing():
    plain = restored()
    assert relative_error(plain) < 0.1
    assert json.loads(Path("out/metrics.json").read_text())["failed_rows"] == 0
    other = restored(
        shape=None,
        train=IMAGES.reshape(-1, HEIGHT, WIDTH),
        matrix=np.asfortranarray(MATRIX).astype(">f8"),
        measurements=(TRUTH @ MATRIX.T)[0],
        noise=np.ones(30, "i4"),
    )
    assert other.shape == (1, PIXELS)
    assert np.abs(other - plain[0]).max() < 1


def test_complex_measurements_use_both_parts():
    matrix = np.vstack([MATRIX[:2], 1j * MATRIX[2:]]).astype("c8")
    assert relative_error(restored(matrix=matrix, measurements=TRUTH @ matrix.T)) < 0.1


def test_counts():
    counts = RNG.poisson(TRUTH @ (1000 * MATRIX).T)
    found = restored(matrix=1000 * MATRIX, measurements=counts, noise="poisson")
    assert relative_error(found) < 0.15


def test_a_row_that_cannot_be_explained_is_named():
    result = attempt(measurements=TRUTH @ MATRIX.T * [[1], [-1]])
    assert "report.csv has the reasons: 1\n" in result.stdout
    assert "\n1,unexplained," in Path("out/report.csv").read_text()


def with_entry(array, value):
    changed = array.copy()
    changed[1, 2] = value
    return changed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shape": "8x13"}, "train.npy: expected rows of 104 numbers, for --shape 8x13"),
        ({"shape": "8by12"}, "--shape: expected HEIGHTxWIDTH"),
        ({"shape": None}, "--shape: expected one such as 32x32"),
        ({"train": IMAGES.reshape(-1, WIDTH, HEIGHT)}, "expected images of 8x12"),
        ({"train": IMAGES[:0]}, "train.npy: expected rows of numbers"),
        ({"train": IMAGES * 0}, "expected values that vary"),
        ({"train": with_entry(IMAGES, np.nan)}, "train.npy, row 1, column 2: expected a finite"),
        ({"matrix": with_entry(MATRIX, np.inf)}, "matrix.npy, row 1, column 2: expected a finite"),
        ({"matrix": MATRIX.T}, "is it transposed?"),
        ({"matrix": MATRIX * 1j}, "expected complex numbers, as matrix.npy has"),
        ({"measurements": np.ones((2, 29))}, "measurements.npy: expected rows of 30 numbers"),
        ({"measurements": -np.ones(30), "noise": "poisson"}, "expected a count from 0, found -1"),
        ({"noise": "0"}, "expected a positive deviation, found 0"),
        ({"noise": "nan"}, "expected a positive deviation"),
        ({"noise": "0,1"}, "--noise: expected a deviation"),
        ({"noise": np.ones((3, 30))}, "noise.npy: expected one row or 2, found 3"),
    ],
)
def test_bad_input_is_refused_before_training(arguments, message):
    result = attempt(**arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert not list(Path("out").iterdir())
