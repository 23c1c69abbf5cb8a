"""Usage: call_wave.py FOLDER. Calls the emitted flow through ctypes and compares the results."""

import ctypes
import re
import sys
from pathlib import Path

folder = Path(sys.argv[1]).resolve()
library = ctypes.CDLL(str(folder / "libwave.so"))
library.wave_log_prob.restype = ctypes.c_float
size = int(re.findall(r"WAVE_SCRATCH (\d+)", (folder / "wave.h").read_text())[0])
scratch = (ctypes.c_float * size)()

errors: list[float] = []
for line in (folder / "expected.txt").read_text().splitlines():
    *y, expected = map(float, line.split())
    errors.append(abs(library.wave_log_prob((ctypes.c_float * 2)(*y), scratch) - expected))
print(f"Python: {len(errors)} densities, largest difference {max(errors):.2g}")
sys.exit(0 if all(error < 1e-4 for error in errors) else 1)
