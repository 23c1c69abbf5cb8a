import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from networks import GAUSSIAN

import leftinv

MAKE = """
import leftinv, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
leftinv.Model(sys.argv[1], seed=int(sys.argv[2]))
"""
CLANG = "clang++-19" if shutil.which("clang++-19") else "clang++"


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """Makes a script the compiler, with an empty cache."""

    def use(text):
        script = tmp_path / "compiler"
        script.write_text(f"#!/bin/sh\ncd '{tmp_path}'\n{text}\n")
        script.chmod(0o700)
        monkeypatch.setenv("CXX", str(script))
        monkeypatch.setenv("LEFTINV_CACHE", str(tmp_path / "the cache"))

    return use


def start(seed):
    return subprocess.Popen([sys.executable, "-c", MAKE, GAUSSIAN, str(seed)])


def test_a_type_compiles_once_for_each_compiler(compiler, tmp_path):
    compiler('echo >>calls; exec c++ "$@"')
    assert [process.wait() for process in [start(seed) for seed in range(3)]] == [0, 0, 0]
    leftinv.Model(GAUSSIAN, seed=7)
    assert (tmp_path / "calls").read_text() == "\n"
    compiler("echo another release; exit 1")
    with pytest.raises(leftinv.Error, match="another release"):
        leftinv.Model(GAUSSIAN)


def test_an_interrupt_ends_the_compiler_and_leaves_no_program(compiler, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    # The pause lets Python reach its wait, so that the signal does not land inside Popen.
    compiler(
        'for last; do :; done; echo half >"$last"; sleep 1; (echo; exec sleep 1000) >pipe & wait'
    )
    process = start(0)
    with (tmp_path / "pipe").open() as pipe:
        pipe.readline()
        process.send_signal(signal.SIGINT)
        assert pipe.read() == ""  # the pipe ends with the compiler's child
    assert process.wait() == -signal.SIGINT
    assert [path.suffix for path in (tmp_path / "the cache").iterdir()] == [".lock"]


@pytest.mark.parametrize("name", ["g++", CLANG])
@pytest.mark.parametrize(
    ("cpp_type", "message"),
    [
        (
            "Injective<Embed<2, 4>, Chain<Linear<4, 7>, ReLU>>",
            r"^injective_relu_needs_m_at_least_2n<layer<1, 1>, m<7>, n<4>>$",
        ),
        (
            "Chain<Linear<2, 3>, Linear<4, 2>>",
            r"^neighbouring_spaces_must_match<layer<1>, expected<4>, found<3>>$",
        ),
        (
            "Bijective<On<Vec<2>>, Elementwise<x * x>>",
            r'^formula_must_be_strictly_monotone<layer<1>, part<"x \* x">>$',
        ),
        ("Bijective<Coupling<2>, Revers>", r"^[^\n]{0,80}'Revers'[^\n]{0,60}$"),
    ],
    ids=["demand", "chain", "formula", "typo"],
)
def test_an_error_is_one_line(monkeypatch, name, cpp_type, message):
    monkeypatch.setenv("CXX", name)
    with pytest.raises(leftinv.Error, match=message) as caught:
        leftinv.Model(cpp_type)
    assert "error" in caught.value.compiler_output


def test_another_compiler_than_the_runtimes_and_a_type_of_several_lines(monkeypatch):
    monkeypatch.setenv("CXX", CLANG)
    text = 'Injective<On<Vec<1>>,  // "é"\n  Elementwise<x + exp(x)>>  // the end'
    model = leftinv.Model(text)
    assert model.cpp_type == text
    assert model.forward([0, 1]).ravel() == pytest.approx([1, 1 + np.e])


def test_float32_refuses_a_formula_that_it_cannot_hold():
    with pytest.raises(leftinv.Error, match="constants that float can hold"):
        leftinv.Model("Bijective<On<Vec<1>>, Elementwise<1e60 * x>>", dtype="float32")


def test_a_missing_compiler_or_cache_is_named(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LEFTINV_CACHE", str(tmp_path / "file/cache"))
    with pytest.raises(leftinv.Error, match="LEFTINV_CACHE"):
        leftinv.Model(GAUSSIAN)
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(leftinv.Error, match="found no program 'no-such-compiler'"):
        leftinv.Model(GAUSSIAN)
