"""Usage: calls.py LIBRARY CC. Uses the shared library from Python, and the manual's programs."""

import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
MODEL = ROOT / "tests/released/v2/ring.safetensors"
Array = NDArray[np.float64]


class Model:
    def __init__(self, library: ctypes.CDLL, path: Path, bits: int) -> None:
        self.library = library
        self.handle = ctypes.c_void_p(library.leftinv_load(bytes(path), bits))

    def call(self, name: str, *arguments: object) -> str:
        """Returns the message of a failure, or nothing."""

        def in_c(value: object) -> object:
            if isinstance(value, np.ndarray):
                return value.ctypes
            return ctypes.c_int64(value) if isinstance(value, int) else value

        failed = getattr(self.library, f"leftinv_{name}")(self.handle, *map(in_c, arguments))
        return str(self.library.leftinv_error().decode()) if failed else ""

    def ask(self, name: str, rows: Array, context: Array, width: int = 2) -> Array:
        result = np.full((len(rows), width), np.nan)
        assert not self.call(name, len(rows), rows, context, len(context), result)
        return result


def check_answers(model: Model, y: Array, context: Array, tolerance: float) -> None:
    expected = np.load(MODEL.with_suffix(".npy")).reshape(-1, 1)
    density = model.ask("log_prob", y, context, 1)
    assert np.allclose(density, expected, atol=tolerance)
    x = model.ask("inverse", y, context)
    assert np.allclose(model.ask("forward", x, context), y, atol=tolerance)
    base = -0.5 * (x * x).sum(axis=1, keepdims=True) - np.log(2 * np.pi)
    assert np.allclose(base - model.ask("log_det", x, context, 1), density, atol=tolerance)


def check_score_and_training(model: Model, y: Array, context: Array, scratch: Path) -> None:
    step = np.array([1e-6, 0])
    ahead, behind = (model.ask("log_prob", y + way * step, context, 1) for way in (1, -1))
    assert np.allclose((ahead - behind) / 2e-6, model.ask("score", y, context)[:, :1], atol=1e-4)
    drawn = np.full((5, 2), np.nan)
    assert not model.call("sample", 5, 1, context[:1], 1, drawn)
    assert np.isfinite(drawn).all()

    moved, rate = y + 1, ctypes.c_double(0.01)
    before = model.ask("log_prob", moved, context, 1).mean()
    rows = len(y)
    assert not model.call("fit", b"likelihood", rows, moved, None, context, rows, 200, 64, rate, 1)
    assert not model.call("save", bytes(scratch / "fitted"))
    fitted = Model(model.library, scratch / "fitted", 64)
    assert fitted.ask("log_prob", moved, context, 1).mean() > before + 1
    assert not model.call("emit_c", b"ring", bytes(scratch / "ring.h"))
    assert "ring_log_prob" in (scratch / "ring.h").read_text(encoding="utf-8")

    assert "found none" in model.call("forward", 1, y, None, 0, drawn)
    assert "expected 1 or 3 rows" in model.call("forward", 3, y, context, 2, drawn)
    assert "found NULL" in model.call("forward", 1, None, context, 1, drawn)
    assert "from 0" in model.call("forward", -1, y, context, 1, drawn)
    assert "found NULL" in Model(model.library, scratch / "absent", 64).call("save", b"never")


def check_manual(library: Path, compiler: str, scratch: Path) -> None:
    page = (ROOT / "docs/c-interface.md").read_text(encoding="utf-8")
    (scratch / "flow.safetensors").write_bytes(MODEL.read_bytes())
    flags = ["-std=c99", "-Wall", "-Wpedantic", "-Werror", f"-I{ROOT}/include"]

    def printed_by(c_text: str) -> float:
        (scratch / "main.c").write_text(c_text, encoding="utf-8")
        command = [compiler, *flags, "main.c", str(library), f"-Wl,-rpath,{library.parent}"]
        subprocess.run(command, cwd=scratch, check=True)
        return float(subprocess.check_output(["./a.out"], cwd=scratch))

    density, mean = map(printed_by, re.findall(r"(?s)```c\n(.*?)```", page))
    python_text = re.findall(r"(?s)```python\n(.*?)```", page)[0]
    command = [sys.executable, "-c", python_text.replace("libleftinv.so", str(library))]
    assert np.isclose(density, float(subprocess.check_output(command, cwd=scratch)), atol=1e-5)
    assert np.isclose(mean, 3, atol=0.1)


def main(path: Path, compiler: str, scratch: Path) -> None:
    library = ctypes.CDLL(str(path))
    library.leftinv_load.restype = ctypes.c_void_p
    library.leftinv_error.restype = ctypes.c_char_p
    table = np.loadtxt(MODEL.with_suffix(".csv"), delimiter=",", skiprows=1)
    context, y = table[:, :1].copy(), table[:, 1:].copy()
    check_answers(Model(library, MODEL, 32), y, context, 1e-3)
    check_answers(Model(library, MODEL, 64), y, context, 1e-9)
    check_score_and_training(Model(library, MODEL, 64), y, context, scratch)
    check_manual(path, compiler, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2], Path(folder))
