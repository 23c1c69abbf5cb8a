"""Usage: headers_alone.py FOLDER COMPILER [FLAGS]. Compiles each header as the only #include.

Most of the time would go on parsing the same large headers again. So those are precompiled, and a
header is given the largest of them that it includes anyway.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include [<"](.+?)[>"]', re.MULTILINE)
LARGEST_FIRST = [
    "leftinv/inverse_problems/sensors.hpp",
    "leftinv/model/files.hpp",
    "leftinv/certify/layer.hpp",
    "leftinv/model/model.hpp",
    "leftinv/certify/rational.hpp",
    "leftinv/runtime/bodies/factorisations.hpp",
    "leftinv/model/operations.hpp",
    "leftinv/runtime/compiled.hpp",
    "leftinv/runtime/primitives/primitive.hpp",
    "Eigen/Core",
    "leftinv/cpu/loops/simd.hpp",
    "leftinv/language/analysis.hpp",
    "leftinv/language/layer.hpp",
]


@cache
def included_by(name: str) -> list[str]:
    files = [ROOT / top / name for top in ("dsl", "include")]
    text = "".join(file.read_text(encoding="utf-8") for file in files if file.exists())
    return INCLUDE.findall(text)


@cache
def reached_from(name: str) -> frozenset[str]:
    """A header and its bodies include each other, so the search must stand a cycle."""
    reached: set[str] = set()
    waiting = [name]
    while waiting:
        new = set(included_by(waiting.pop())) - reached
        reached |= new
        waiting += new
    return frozenset(reached)


def base_for(name: str) -> str:
    """A base that already holds the header would leave nothing to check."""
    usable = (base for base in LARGEST_FIRST if name not in reached_from(base) | {base})
    return next((base for base in usable if base in reached_from(name)), "")


def main(folder: Path, compiler: list[str], scratch: Path) -> bool:
    names = sorted(str(file.relative_to(folder)) for file in folder.rglob("*.hpp"))
    bases = {name: base_for(name) for name in names}

    def compiles(name: str, *options: str) -> bool:
        source = Path(tempfile.mkdtemp(dir=scratch), "program.cpp")
        source.write_text(f"#include <{name}>\n", encoding="utf-8")
        return subprocess.run([*compiler, *options, source], check=False).returncode == 0

    def precompiled(base: str) -> str:
        return str(scratch / f"{LARGEST_FIRST.index(base)}.pch")

    def precompiles(base: str) -> bool:
        return compiles(
            base, "-xc++-header", "-fpch-instantiate-templates", "-o", precompiled(base)
        )

    def stands_alone(name: str) -> bool:
        start = ["-include-pch", precompiled(bases[name])] if bases[name] else []
        return compiles(name, "-fsyntax-only", *start)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(pool.map(precompiles, set(bases.values()) - {""})) and all(
            list(pool.map(stands_alone, names))
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(0 if main(Path(sys.argv[1]), sys.argv[2:], Path(directory)) else 1)
