"""Usage: page_in_c.py PAGE PROGRAM CC. Checks a page's C program, which calls an emitted model.

PROGRAM is the page's C++. It writes the header, and both must print the same numbers.
"""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def numbers_from(program: str, folder: str) -> list[float]:
    return [float(word) for word in subprocess.check_output([program], cwd=folder).split()]


def main(page: str, program: str, compiler: str) -> None:
    source = re.findall(r"(?s)```c\n(.*?)```", Path(page).read_text(encoding="utf-8"))[0]
    with tempfile.TemporaryDirectory() as folder:
        expected = numbers_from(program, folder)
        Path(folder, "main.c").write_text(source, encoding="utf-8")
        subprocess.run([compiler, "-std=c99", "-O2", "main.c", "-lm"], cwd=folder, check=True)
        found = numbers_from("./a.out", folder)
    pairs = zip(found, expected, strict=True)
    if not found or not all(math.isclose(*pair, rel_tol=1e-4) for pair in pairs):
        sys.exit(f"{page}: expected its C to print {expected}, found {found}")


if __name__ == "__main__":
    main(*sys.argv[1:])
