"""Usage: headers_alone.py FOLDER COMPILER [FLAGS]. Compiles each header as the only #include.

Most of the time would go on parsing the same large headers again. So those that save most are
precompiled, and a header is given the largest of them that it includes anyway.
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
# What a header of each library costs, in bytes of our own.
LIBRARY_SIZES = {"Eigen": 400_000, "xsimd": 200_000, "nlohmann": 200_000}


@cache
def text_of(name: str) -> str:
    files = [ROOT / top / name for top in ("dsl", "include")]
    return "".join(file.read_text(encoding="utf-8") for file in files if file.is_file())


@cache
def included_by(name: str) -> list[str]:
    return INCLUDE.findall(text_of(name))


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


@cache
def size_of(name: str) -> int:
    parts = reached_from(name) | {name}
    return sum(
        len(text_of(part)) or LIBRARY_SIZES.get(part.split("/")[0], 10_000) for part in parts
    )


def bases_for(names: list[str]) -> dict[str, str]:
    """The base of each header, or "". One that holds the header would leave nothing to check."""
    users: dict[str, list[str]] = {}
    for name in names:
        for base in sorted(reached_from(name)):
            if (text_of(base) or base == "Eigen/Core") and name not in reached_from(base):
                users.setdefault(base, []).append(name)
    bases = dict.fromkeys(names, "")

    def saving(base: str) -> float:
        gains = (max(size_of(base) - size_of(bases[name]), 0) for name in users[base])
        return sum(gains) - size_of(base) / 4 - size_of(bases.get(base, base))

    while users and saving(best := max(users, key=saving)) > 0:
        for name in users.pop(best):
            bases[name] = max(bases[name], best, key=size_of)
    return bases


def main(folder: Path, compiler: list[str], scratch: Path) -> bool:
    names = sorted(str(file.relative_to(folder)) for file in folder.rglob("*.hpp"))
    bases = bases_for(names)
    shared = sorted(set(bases.values()) - {""})

    def compiles(name: str, *options: str) -> bool:
        source = Path(tempfile.mkdtemp(dir=scratch), "program.cpp")
        source.write_text(f"#include <{name}>\n", encoding="utf-8")
        return subprocess.run([*compiler, *options, source], check=False).returncode == 0

    def precompiled(base: str) -> str:
        return str(scratch / f"{shared.index(base)}.pch")

    def precompiles(base: str) -> bool:
        return compiles(
            base, "-xc++-header", "-fpch-instantiate-templates", "-o", precompiled(base)
        )

    def stands_alone(name: str) -> bool:
        start = ["-include-pch", precompiled(bases[name])] if bases[name] else []
        return name in shared or compiles(name, "-fsyntax-only", *start)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(pool.map(precompiles, shared)) and all(list(pool.map(stands_alone, names)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        sys.exit(0 if main(Path(sys.argv[1]), sys.argv[2:], Path(directory)) else 1)
