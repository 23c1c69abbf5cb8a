import subprocess

import numpy as np
from networks import CONDITIONAL

import leftinv
from leftinv.compiler import RUNTIME

PROGRAM = f"""
#include <leftinv/io/npy.hpp>
#include <leftinv/leftinv.hpp>
using namespace leftinv;
struct Flow : {CONDITIONAL} {{}};
int main() {{
  save(Model<Flow, double>(Seed{{5}}), "new");
  const AnyModel<double> flow = load<Flow, double>("flow");
  write_npy("samples.npy", flow.given(Batch<double>::Ones(1, 3)).sample(1000, Seed{{6}}));
}}
"""


def test_cpp_opens_a_file_with_probes_and_draws_the_same_numbers(flow, tmp_path):
    flow.probes["x"] = [1, 2]
    flow.save(tmp_path / "flow")
    (tmp_path / "main.cpp").write_text(PROGRAM)
    flags = RUNTIME.parents[3] / "compiled.flags"
    subprocess.run(["c++", f"@{flags}", "main.cpp", RUNTIME, "-pthread"], cwd=tmp_path, check=True)
    subprocess.run(["./a.out"], cwd=tmp_path, check=True)
    assert (np.load(tmp_path / "samples.npy") == flow.sample(1000, [1, 1, 1], seed=6)).all()
    theirs, ours = leftinv.load(tmp_path / "new"), leftinv.Model(CONDITIONAL, seed=5)
    assert all((theirs.block(name) == ours.block(name)).all() for name in ours.block_names())
