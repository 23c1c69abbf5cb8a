import subprocess
import sys

import pytest
from networks import make_normal, manual_blocks

import leftinv


def test_the_manual_runs_without_torch(tmp_path):
    blocks = [block for block in manual_blocks("python.md") if "torch" not in block]
    assert blocks
    program = "\n".join([*blocks, "import sys", "assert 'torch' not in sys.modules"])
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_c_program_of_the_manual_prints_the_density_of_an_emitted_model(gaussian, tmp_path):
    make_normal(gaussian).save(tmp_path / "flow")
    leftinv.load(tmp_path / "flow", dtype="float32").emit_c("flow", tmp_path / "flow.h")
    (tmp_path / "main.c").write_text(manual_blocks("emit.md", "c")[0])
    subprocess.run(["cc", "-std=c99", "main.c", "-lm"], cwd=tmp_path, check=True)
    printed = float(subprocess.check_output(["./a.out"], cwd=tmp_path))
    assert printed == pytest.approx(gaussian.log_prob([0.5, 1, 0]), rel=1e-5)
