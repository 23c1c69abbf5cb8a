"""Runs clang-tidy on many files in few processes.

Most of its time goes on parsing the same headers again for each source. So sources are linted in
batches: their headers come first, then each source in a namespace of its own. Version 22 is used
because it leaves system headers out, which makes it five times faster here than version 19.
"""

import argparse
import math
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIGURATION = Path(__file__).resolve().parent.parent / ".clang-tidy"
INCLUDE = re.compile(r'^#include ([<"])(.+?)[>"]', re.MULTILINE)

# What would change its meaning inside a namespace, or after other sources' headers.
NEEDS_OWN_UNIT = re.compile(
    r"^#define (LEFTINV|Eigen)"
    r"|^namespace (leftinv|examples|std|doctest|Eigen|boost|nlohmann)\b"
    r"|^template ?(<>|class|struct)"
    r"|^struct (\w+::|leftinv_)"
    r'|extern "C"|operator new|BOOST_HANA_ADAPT|REGISTER_|TYPE_TO_STRING',
    re.MULTILINE,
)


def includes_of(source: Path) -> list[str]:
    lines = []
    for opening, name in INCLUDE.findall(source.read_text(encoding="utf-8")):
        beside = source.parent / name
        is_beside = opening == '"' and beside.exists()
        lines.append(f'#include "{beside}"' if is_beside else f"#include <{name}>")
    return lines


def batch_of(sources: list[Path], headers: list[Path]) -> str:
    includes = [f'#include "{header}"' for header in headers]
    includes += [line for source in sources for line in includes_of(source)]
    lines = list(dict.fromkeys(includes))
    for index, source in enumerate(sources):
        lines += [f"namespace source_{index} {{", f'#include "{source}"', "}"]
    return "\n".join(lines)


def units_of(files: list[Path], jobs: int, directory: Path) -> list[Path]:
    sources = [file for file in files if file.suffix == ".cpp"]
    alone = [file for file in sources if NEEDS_OWN_UNIT.search(file.read_text(encoding="utf-8"))]
    together = [file for file in sources if file not in alone]
    size = math.ceil(len(together) / max(jobs, 2)) or 1
    headers = [file for file in files if file.suffix == ".hpp"]
    texts = [
        batch_of(together[at : at + size], headers if at == 0 else [])
        for at in range(0, len(together) or 1, size)
    ]
    batches = [directory / f"batch_{index}.cpp" for index in range(len(texts))]
    for batch, text in zip(batches, texts, strict=True):
        batch.write_text(text + "\n", encoding="utf-8")
    return batches + alone


def passes(unit: Path, flags: list[str]) -> bool:
    command = ["clang-tidy-22", "--quiet", f"--config-file={CONFIGURATION}", str(unit)]
    # Compiler warnings belong to the build.
    result = subprocess.run(
        [*command, "--", *flags, "-DLEFTINV_COMPILED", "-w"],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flags", type=Path, required=True, help="a response file")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    files = sorted(file.resolve() for file in arguments.files)
    flags = shlex.split(arguments.flags.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(arguments.jobs) as pool:
        units = units_of(files, arguments.jobs, Path(directory))
        results = list(pool.map(lambda unit: passes(unit, flags), units))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
