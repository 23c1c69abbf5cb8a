"""Checks that a program is rejected with one short error that says the right thing.

A line `// expect: TEXT` gives text that the compiler's output must hold. A file may have several
cases under `#if CASE == n` or `#elif CASE == n` (n from 1), each with its `// expect n: TEXT`;
then plain expectations apply to every case, and the file must compile with no case selected.
Texts are compared without whitespace and without the qualifiers `leftinv::` and `rule::`.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_LINES = 25
FEW_CASES = 4  # precompiling costs about as much as parsing this often
EXPECTATION = re.compile(r"//\s*expect(?:\s+(\d+))?:[ \t]*(\S.*)")
CASE = re.compile(r"^\s*#\s*(?:el)?if\s+CASE\s*==\s*(\d+)", re.MULTILINE)
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)
ERROR = re.compile(r"^\S.*?: (?:fatal )?error: ", re.MULTILINE)


def normalised(text: str) -> str:
    return re.sub(r"\s+|\b(?:leftinv|rule)::", "", text)


def compile_case(command: list[str], case: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*command, f"-DCASE={case}"] if case else command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env={**os.environ, "LC_ALL": "C"},
        check=False,
    )


def complaints(result: subprocess.CompletedProcess[str], expected: list[str]) -> list[str]:
    if result.returncode == 0:
        return ["it compiles"]
    found = []
    if not expected:
        found.append("it has no `// expect` line")
    if (errors := len(ERROR.findall(result.stdout))) != 1:
        found.append(f"expected one error, found {errors}")
    if (lines := len(result.stdout.splitlines())) > MAX_LINES:
        found.append(f"expected at most {MAX_LINES} lines, found {lines}")
    # The compiler quotes the source, where an expectation would match itself.
    message = normalised(EXPECTATION.sub("", result.stdout))
    return found + [f"missing: {text}" for text in expected if normalised(text) not in message]


def with_precompiled_includes(command: list[str], text: str, scratch: Path) -> list[str]:
    """Parsing them again for each case would take most of the time. Both compilers find a .gch."""
    header = scratch / "includes.hpp"
    header.write_text("".join(INCLUDE.findall(text)), encoding="utf-8")
    subprocess.run([*command, str(header), "-o", f"{header}.gch"], check=True)
    return [*command, "-include", str(header)]


def check(source: Path, compiler: str, flags: Path, scratch: Path) -> bool:
    text = source.read_text(encoding="utf-8")
    expectations = EXPECTATION.findall(text)
    cases = {*CASE.findall(text), *(case for case, _ in expectations if case)}
    command = [compiler, f"@{flags}"]
    if len(cases) > FEW_CASES:
        command = with_precompiled_includes(command, text, scratch)
    command += ["-fsyntax-only", str(source)]
    passed = True
    for case in ["", *sorted(cases, key=int)]:
        result = compile_case(command, case)
        if cases and not case:
            found = ["it must compile with no case selected"] if result.returncode else []
        else:
            found = complaints(result, [line for of, line in expectations if of in ("", case)])
        if found:
            passed = False
            place = f"{source}, case {case}" if case else source
            print(f"{place}, {Path(compiler).name}: {'; '.join(found)}\n{result.stdout}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", action="append", required=True)
    parser.add_argument("--flags", type=Path, required=True, help="a response file")
    parser.add_argument("source", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            check(arguments.source, name, arguments.flags, Path(scratch))
            for name in arguments.compiler
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
