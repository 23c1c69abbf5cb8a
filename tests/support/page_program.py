"""Turns the ```cpp blocks of a Markdown page into one program.

Blocks are statements, run in order. Each sees the names of the earlier ones and may declare them
again. Lines that start with `#include` or `using namespace` move to the top of the program.

The first block that defines `int main()` and has no mark is the page's program. Later ones continue
its main, and see all its names. Any other such block runs in its turn and shares no names.

Comments on the lines before a block, one to a line, change how it is treated:

    <!-- file scope -->      It goes before main: templates, functions, user-written layers.
    <!-- compile only -->    It is not run, say because it reads a file that does not exist.
    <!-- rejected: TEXT -->  It must fail with one error that holds TEXT; see rejected.py.

Later blocks cannot see the names of a rejected block or of statements that are not run.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(
    r"(?P<marks>(?:^ *<!--.*-->\s*\n)*)"
    r"^(?P<indent> *)```cpp.*\n(?P<code>(?:.*\n)*?) *```",
    re.MULTILINE,
)
MARK = re.compile(r"<!--\s*(.*?)\s*-->")
MOVED = re.compile(r"^(?:#include|using namespace)\b.*", re.MULTILINE)
MAIN = re.compile(r"^int main\(\)", re.MULTILINE)
WHOLE_PROGRAM = re.compile(r"(?P<before>.*)^int main\(\) \{(?P<body>.*)^\}\n", re.M | re.S)
REJECTED = "rejected:"

# A function that is no longer called main has no implicit `return 0`.
RUN_PROGRAM = """template <class Result>
int exit_code_of(Result (*program)()) {
  if constexpr (requires { int{program()}; }) return program();
  else return program(), 0;
}"""


@dataclass
class Block:
    line: int
    code: str
    marks: list[str]


def blocks_of(text: str) -> Iterator[Block]:
    for match in BLOCK.finditer(text):
        line = text.count("\n", 0, match.start("code")) + 1
        code = re.sub(f"(?m)^{match['indent']}", "", match["code"])
        yield Block(line, code, MARK.findall(match["marks"]))


def only_in_case(case: int, expected: list[str], code: str) -> str:
    lines = [f"// expect {case}: {text}" for text in expected]
    return "\n".join([f"#if CASE == {case}", *lines, code, "#endif"])


def opened(block: Block, page: Path) -> list[Block]:
    """The page's program as what stands before main and the statements in it."""
    parts = WHOLE_PROGRAM.fullmatch(block.code)
    if not parts or re.search(r"^  return\b", parts["body"], re.MULTILINE):
        sys.exit(f"{page}:{block.line}: main must come last, and not return before later blocks")
    body_line = block.line + parts["before"].count("\n")
    return [Block(block.line, parts["before"], ["file scope"]), Block(body_line, parts["body"], [])]


def blocks_to_compile(page: Path) -> Iterator[Block]:
    has_program = False
    for block in blocks_of(page.read_text(encoding="utf-8")):
        if not has_program and not block.marks and MAIN.search(block.code):
            has_program = True
            yield from opened(block, page)
        else:
            yield block


def program_of(page: Path) -> str:
    moved: list[str] = []
    declarations: list[str] = []
    statements: list[str] = []
    open_scopes = 0
    for block in blocks_to_compile(page):
        moved += MOVED.findall(block.code)
        code = f'#line {block.line} "{page}"\n{MOVED.sub("", block.code)}'
        expected = [mark[len(REJECTED) :] for mark in block.marks if mark.startswith(REJECTED)]
        is_run = "compile only" not in block.marks
        destination = declarations
        if MAIN.search(code):
            name = f"program_at_line_{block.line}"
            code = f"namespace {name} {{\n{MAIN.sub('auto main()', code)}}}"
            if is_run and not expected:
                statements.append(f"if (exit_code_of({name}::main) != 0) return 1;")
        elif "file scope" not in block.marks:
            destination = statements
            if is_run and not expected:
                code = "{\n" + code
                open_scopes += 1
            else:
                code = f"if (false) {{\n{code}}}"
        destination.append(only_in_case(block.line, expected, code) if expected else code)
    top = sorted(dict.fromkeys(moved), key=lambda line: not line.startswith("#"))
    main_function = ["int main() {", *statements, "}" * open_scopes, "}\n"]
    return "\n".join([*top, RUN_PROGRAM, *declarations, *main_function])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(program_of(Path(sys.argv[1])), encoding="utf-8")
