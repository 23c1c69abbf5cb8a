"""Checks the manual's links and the form of its pages, and that it has every rule and example."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]*))?\)")
# These teach no one job, and need not open with a program or end with a reference.
FREE_IN_FORM = {"README", "architecture", "changelog", "gallery", "performance", "reference"}


def faults_of_form(text: str) -> Iterator[str]:
    opening = re.search(r"(?s)```(\w+)\n(.*?)```", text)
    if opening and opening[1] in ("c", "cpp") and "int main(" not in opening[2]:
        yield "does not open with a whole program"
    if re.findall(r"^## (.*)", text, re.MULTILINE)[-1:] != ["Reference"]:
        yield "does not end with its reference"


def anchors_of(text: str) -> set[str]:
    titles = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


def complaints() -> Iterator[str]:
    files = [ROOT / "README.md", ROOT / "examples/README.md", *ROOT.glob("docs/*.md")]
    pages = {file: file.read_text(encoding="utf-8") for file in files}
    for page, text in pages.items():
        for path, anchor in LINK.findall(re.sub(r"(?s)```.*?```|`[^`]*`", "", text)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(pages[target])):
                yield f"{page.name} links to {path}#{anchor}, which does not exist"
        if page.stem not in FREE_IN_FORM:
            yield from (f"{page.name} {fault}" for fault in faults_of_form(text))
        if page.parent.name == "docs" and f"docs/{page.name}" not in pages[ROOT / "README.md"]:
            yield f"the README's table lacks {page.name}"

    rules = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("dsl/leftinv/rules/*"))
    names = re.findall(r"\bX\((\w+),", rules)
    names += [f"pictures/{picture.name}" for picture in ROOT.glob("docs/pictures/*")]
    manual = "".join(pages.values())
    yield from (f"no page has {name}" for name in names if name not in manual)
    for example in ROOT.glob("examples/*/*.cpp"):
        entry = f"- [`{example.stem}`]({example.parent.name}/{example.name}): "
        if example.parent.name != "support" and entry not in pages[ROOT / "examples/README.md"]:
            yield f"examples/README.md lacks {example.stem}"


if __name__ == "__main__":
    sys.exit("\n".join(complaints()) or 0)
