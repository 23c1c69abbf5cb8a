import subprocess
import sys

from networks import manual_blocks


def test_the_manual_runs_without_torch(tmp_path):
    blocks = [block for block in manual_blocks("python.md") if "torch" not in block]
    assert blocks
    program = "\n".join([*blocks, "import sys", "assert 'torch' not in sys.modules"])
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
