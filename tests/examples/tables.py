"""The density and posterior examples on tables whose densities are known."""

import ctypes
import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

Column = NDArray[np.float64]
PROGRAMS = Path(os.environ["LEFTINV_EXAMPLES"])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def write(file: str, **columns: object) -> None:
    rows = np.column_stack([np.asarray(column, dtype=float) for column in columns.values()])
    np.savetxt(file, rows, delimiter=",", header=",".join(columns), comments="")


def attempt(command: str) -> subprocess.CompletedProcess[str]:
    name, *arguments = command.split()
    program = [str(PROGRAMS / f"examples.{name}"), "--out", name]
    return subprocess.run(program + arguments, capture_output=True, text=True, check=False)


def run(command: str) -> dict[str, Column]:
    result = attempt(command)
    assert result.returncode == 0, result.stderr
    drawn = np.genfromtxt(f"{command.split()[0]}/samples.csv", delimiter=",", names=True, ndmin=1)
    return {name: drawn[name] for name in drawn.dtype.names or ()}


def metric(name: str) -> float:
    return float(json.loads(Path("density/metrics.json").read_text())[name])


def test_samples_follow_the_given_rows_and_keep_their_bounds() -> None:
    random = np.random.default_rng(1)
    t = random.uniform(0, 1, 4000)
    write("table.csv", t=t, x=random.normal(t, 0.1), idle=random.normal(size=4000))
    write("given.csv", idle=[0, 1, 0], other=[7, 7, 7], x=[0.6, 0, 0.3])
    drawn = run(
        "density table.csv --context x,idle --bounds t=0:1 --given given.csv "
        "--samples 2000 --steps 300"
    )
    assert list(drawn) == ["x", "idle", "t"]
    assert np.array_equal(drawn["x"], np.repeat([0.6, 0, 0.3], 2000))
    assert 0 < drawn["t"].min() < drawn["t"].max() < 1
    half_normal = 0.1 * math.sqrt(2 / math.pi)
    assert drawn["t"].reshape(3, -1).mean(1) == pytest.approx([0.6, half_normal, 0.3], abs=0.02)


def test_integers_are_drawn_with_their_probabilities() -> None:
    random = np.random.default_rng(2)
    write("table.csv", k=random.poisson(2, 6000), big=random.integers(99999, 100001, 6000))
    drawn = run("density table.csv --bounds big=99999:100000 --steps 300")
    lines = Path("density/samples.csv").read_text().split()[1:]
    assert all(cell.isdigit() for line in lines for cell in line.split(","))
    assert set(drawn["big"]) == {99999, 100000}
    poisson = np.array([math.exp(-2) * 2**k / math.factorial(k) for k in range(20)])
    assert [np.mean(drawn["k"] == k) for k in range(20)] == pytest.approx(poisson, abs=0.025)
    assert metric("nll") == pytest.approx(math.log(2) - poisson @ np.log(poisson), abs=0.1)


def test_negative_weights_subtract_a_background() -> None:
    random = np.random.default_rng(3)
    y = np.concatenate([random.normal(2, 1, 5000), random.normal(0, 1, 7500), [1e6]])
    write("table.csv", y=y, w=np.repeat([1, -2, 0], [10000, 2500, 1]))
    drawn = run("density table.csv --weights w --steps 600")
    assert list(drawn) == ["y"]
    assert np.quantile(drawn["y"], [0.16, 0.5, 0.84]) == pytest.approx([1, 2, 3], abs=0.2)


def test_the_start_has_the_units_and_the_tails_of_the_table() -> None:
    random = np.random.default_rng(4)
    c = random.standard_t(2, 10000)
    time = 1.7e9 + 50 * c + random.normal(0, 1e-3, 10000)
    write("table.csv", c=3e-9 + 1e-9 * c, time=time, tiny=1e-20 * random.standard_cauchy(10000))
    run("density table.csv --context c --steps 0 --samples 10")
    entropy = math.log(1e-3 * math.sqrt(2 * math.pi * math.e)) + math.log(4 * math.pi * 1e-20)
    assert metric("nll") == pytest.approx(entropy, abs=0.25)
    assert metric("gaussian_nll") > entropy + 1


def test_outliers_in_the_context_do_not_move_a_column_that_ignores_it() -> None:
    c, y = np.random.default_rng(8).normal(size=(2, 3000))
    write("table.csv", c=np.exp(4 * c), y=y)
    assert np.abs(run("density table.csv --context c --steps 0")["y"]).max() < 6


def test_the_c_header_is_the_density_of_a_column_that_reaches_its_bounds() -> None:
    write("table.csv", y=np.round(10 + 2 * np.sqrt(np.random.default_rng(5).random(5000)), 2))
    assert "lie on the bound 12" in attempt("density table.csv --bounds y=10:12 --steps 200").stdout
    Path("call.c").write_text(
        '#include "density/density.h"\n'
        "double at(double y) { double s[DENSITY_SCRATCH]; return exp(density_log_prob(&y, s)); }"
    )
    subprocess.run(["cc", "-shared", "-fPIC", "call.c", "-o", "call.so", "-lm"], check=True)
    at = ctypes.CDLL("./call.so").at
    at.restype, at.argtypes = ctypes.c_double, [ctypes.c_double]
    assert [at(y) for y in (10.5, 11, 11.5)] == pytest.approx([0.25, 0.5, 0.75], abs=0.06)
    assert at(9.99) == at(12.01) == 0


def test_chains_on_a_saved_likelihood_give_the_posterior() -> None:
    random = np.random.default_rng(6)
    t = random.uniform(-4, 4, 5000)
    write("table.csv", x=random.normal(t, 0.5), t=t)
    write("given.csv", x=[1, 0, 1, 2])
    run("density table.csv --context t --steps 0 --samples 1")
    drawn = run("posterior density --given given.csv --bounds t=-4:4 --together")["t"]
    assert (len(drawn), drawn.mean(), drawn.std()) == pytest.approx((1000, 1, 0.25), abs=0.04)
    assert 'prior of "t"' in attempt("posterior density --given given.csv").stderr


def test_only_a_given_file_of_bare_numbers_is_read_in_the_order_of_the_context() -> None:
    a, b, y = np.random.default_rng(7).normal(size=(3, 60))
    write("table.csv", x1=a, x2=b, y=y)
    Path("given.csv").write_text("0.25,0.5\n")
    drawn = run("density table.csv --context x2,x1 --given given.csv --steps 0 --samples 1")
    assert (drawn["x2"][0], drawn["x1"][0]) == (0.25, 0.5)
    write("table.csv", a=a, b=b, y=y)
    Path("given.csv").write_text("# b a\n0.25 0.5\n")
    drawn = run("density table.csv --context a,b --given given.csv --steps 0 --samples 1")
    assert (drawn["b"][0], drawn["a"][0]) == (0.25, 0.5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--bounds z=0:1", 'names "x", "t", found "z"'),
        ("--bounds t=1:0", "expected low < high"),
        ("--bounds t=0:nan", 'expected a number, inf or -inf, found "nan"'),
        ("--bounds t=0", "expected name=low:high"),
        ("--bounds t=0:1 --bounds t=0:2", "chosen once"),
        ("--bounds t=0:0.99", 'data row 50, column "t": expected a number within'),
        ("--given given.csv", "found no context"),
        ("--context t --given given.csv", 'found "t"'),
        ("--context x --given given.csv --bounds x=-1:1", "given.csv, data row 1"),
        ("--context x --given given.csv --samples 2000000000", "--samples: expected at most"),
        ("--weights x", "expected weights with a positive sum"),
    ],
)
def test_mistakes_are_named(options: str, words: str) -> None:
    t = np.linspace(0, 1, 50)
    write("table.csv", x=-(t**2), t=t)
    write("given.csv", x=[2])
    result = attempt(f"density table.csv {options}")
    assert result.returncode == 1
    assert words in result.stderr
