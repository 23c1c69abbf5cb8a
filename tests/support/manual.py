"""Checks the manual's links, and that it has every rule, example and picture."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LINK = re.compile(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]*))?\)")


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
