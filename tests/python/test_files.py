import copy
import ctypes
import pickle
import subprocess

import numpy as np
import pytest
import safetensors.numpy
from networks import CONDITIONAL, GAUSSIAN, ROOT, shaken
from numpy.testing import assert_allclose, assert_array_equal

import leftinv

POINT, GIVEN = np.array([0.3, -1.0]), np.array([1.0, 2.0, 0.5])


def test_a_file_from_cpp_opens_without_a_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    path = ROOT / "tests/released/v2/ring.safetensors"
    model, table = (
        leftinv.load(path),
        np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1),
    )
    expected = np.load(path.with_suffix(".npy")).ravel()
    assert_allclose(model.log_prob(table[:, 1:], context=table[:, 0]), expected, atol=1e-9)
    assert (model.cpp_type, model.injectivity, model.context_size) == (None, "proved", 1)
    assert "Coupling" in model.description


def test_the_file_holds_the_blocks_the_type_and_the_probes(flow, tmp_path):
    flow.probes["x"] = np.arange(6, dtype=np.float32).reshape(2, 3).T
    flow.save(tmp_path / "flow")
    tensors = safetensors.numpy.load_file(tmp_path / "flow")
    assert tensors.keys() == {*flow.block_names(), "graph", "probes.x"}
    assert all((tensors[name] == flow.block(name)).all() for name in flow.block_names())
    assert tensors["probes.x"].dtype == np.float64
    assert tensors["probes.x"].tolist() == [[0, 3], [1, 4], [2, 5]]
    with safetensors.safe_open(tmp_path / "flow", "numpy") as file:
        assert file.metadata()["cpp_type"] == CONDITIONAL


@pytest.mark.parametrize("way", ["file", "pickle", "copy", "deepcopy"])
def test_a_duplicate_is_equal_and_apart(flow, tmp_path, way):
    flow.probes = {"x": POINT, "number": 2, "empty": np.zeros((0, 2))}
    flow.save(tmp_path / "flow")
    other = {
        "file": lambda: leftinv.load(tmp_path / "flow"),
        "pickle": lambda: pickle.loads(pickle.dumps(flow)),
        "copy": lambda: copy.copy(flow),
        "deepcopy": lambda: copy.deepcopy(flow),
    }[way]()
    before = flow.log_prob(POINT, GIVEN)
    assert (other.log_prob(POINT, GIVEN), other.cpp_type) == (before, CONDITIONAL)
    np.testing.assert_equal(other.probes, flow.probes)
    other.probes["x"][0] = 7
    other.fit([POINT, -POINT], context=GIVEN, steps=1)
    assert flow.log_prob(POINT, GIVEN) == before != other.log_prob(POINT, GIVEN)
    assert (other.probes, other.cpp_type) == ({}, CONDITIONAL)
    assert_array_equal(flow.probes["x"], POINT)


def test_a_pickle_keeps_its_precision():
    assert pickle.loads(pickle.dumps(leftinv.Model(GAUSSIAN, dtype="f4"))).dtype == np.float32


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"1.spread": [1, 0, 1]}, "entry 1: expected a positive number"),
        ({"1.spread": [1, np.nan, 1]}, "finite"),
        ({"1.spread": np.ones((1, 3))}, r"expected the shape \(3, 1\), found \(1, 3\)"),
        ({"1.spred": [1, 1, 1]}, "1.spred"),
    ],
)
def test_blocks_are_set_all_or_none(gaussian, bad, message):
    gaussian.probes["x"] = POINT
    with pytest.raises(leftinv.Error, match=message):
        gaussian.set_blocks({"1.shift": [1, 2, 3], **bad})
    assert not gaussian.block("1.shift").any()
    assert gaussian.probes
    gaussian.set_blocks({"1.shift": [1, 2, 3]})
    assert gaussian.forward([0, 0, 0]) == pytest.approx([1, 2, 3])
    assert not gaussian.probes


def test_emitted_c_gives_the_same_density(flow, tmp_path):
    flow.emit_c("flow", tmp_path / "flow.h")
    (tmp_path / "flow.c").write_text(
        '#include "flow.h"\nstatic double s[FLOW_SCRATCH];\n'
        "double density(double* y, double* c) { return flow_log_prob(y, c, s); }\n"
    )
    subprocess.run(["cc", "-shared", "-fPIC", "flow.c", "-lm"], cwd=tmp_path, check=True)
    density = ctypes.CDLL(tmp_path / "a.out").density
    density.restype = ctypes.c_double
    assert density(POINT.ctypes, GIVEN.ctypes) == pytest.approx(flow.log_prob(POINT, GIVEN))


def test_a_bad_file_is_named(flow, tmp_path):
    flow.save(tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:-9])
    for name in ("cut", "absent"):
        with pytest.raises(leftinv.Error, match=name):
            leftinv.load(tmp_path / name)
    with pytest.raises(leftinv.Error, match="nowhere"):
        flow.save(tmp_path / "nowhere/flow")


def test_half_precision_reports_its_error_and_survives_a_file(rng, tmp_path):
    flow = shaken(leftinv.Model("Bijective<Context<3>, Coupling<2, Additive, Mlp<64, 16>>>"))
    flow.set_blocks({"1.0.weight": 1e-7 * flow.block("1.0.weight")})
    x, before = rng.normal(size=(30, 2)), flow.block("1.2.weight")
    half = flow.in_half_precision(x, GIVEN)
    assert (half.rounded, list(half.kept)) == (["1.2.weight"], ["1.0.weight"])
    assert half.is_in_nats
    assert "too small" in half.kept["1.0.weight"]
    assert_array_equal(flow.block("1.2.weight"), before)
    assert_array_equal(half.model.block("1.2.weight"), before.astype(np.float16))
    errors = abs(half.model.log_prob(x, GIVEN) - flow.log_prob(x, GIVEN))
    assert_allclose([half.mean_error, half.largest_error], [errors.mean(), errors.max()])
    assert np.isnan(flow.in_half_precision().mean_error)
    with pytest.raises(leftinv.Error, match="expected points with the context"):
        flow.in_half_precision(context=GIVEN)

    pickle.loads(pickle.dumps(half.model)).save(tmp_path / "half")
    tensors = safetensors.numpy.load_file(tmp_path / "half")
    assert [name for name in tensors if tensors[name].dtype == np.float16] == half.rounded
    loaded = leftinv.load(tmp_path / "half")
    assert_array_equal(loaded.log_prob(x, GIVEN), half.model.log_prob(x, GIVEN))
