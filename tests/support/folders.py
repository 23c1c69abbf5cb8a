"""Checks that no #include points up the table of folders in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include [<"](.+?)[>"]', re.MULTILINE)

FORMULAS = {"formula"}
LANGUAGE = FORMULAS | {"language", "rules"}
DSL = LANGUAGE | {"layers", "operators", "random", "exact", "dsl.hpp"}
BASE = FORMULAS | {"base"}
GRAPH = BASE | LANGUAGE | {"graph"}
RUNTIME = GRAPH | {"transforms", "cpu", "emit", "io", "runtime"}
FRONT = DSL | GRAPH | {"cpu", "io", "runtime", "model"}
MAY_INCLUDE = {
    **dict.fromkeys(DSL, DSL),
    **dict.fromkeys(LANGUAGE, LANGUAGE),
    "formula": FORMULAS,
    "base": BASE,
    "io": BASE | {"io"},
    "graph": GRAPH,
    "transforms": GRAPH | {"transforms"},
    "cpu": GRAPH | {"cpu"},
    "emit": GRAPH | {"transforms", "emit"},
    "runtime": RUNTIME,
    "model": FRONT,
}
# What only the runtime itself compiles. The front and the fields see its declarations.
HIDDEN = re.compile(r"transforms/|cpu/loops/|runtime/(bodies|primitives|sources)/|graph/builder")
LIBRARIES = {
    "Eigen": {
        "base/batch.hpp",
        "io",
        "model",
        "runtime/bodies/factorisations.hpp",
        "runtime/bodies/least_norm.hpp",
    },
    "xsimd": {"cpu/loops/simd.hpp"},
    "nlohmann": {"io"},
}


def is_allowed(file: str, included: str) -> bool:
    own = file.split("/")[0]
    library, _, path = included.partition("/")
    if library != "leftinv":
        if own in DSL:
            return not path or included.startswith("boost/hana/")
        users = LIBRARIES.get(library, {own})
        return own in users or file in users or (own not in MAY_INCLUDE and library != "xsimd")
    if own not in RUNTIME and HIDDEN.match(path):
        return False
    return own not in MAY_INCLUDE or path.split("/")[0] in MAY_INCLUDE[own]


def complaints() -> Iterator[str]:
    for top in (ROOT / "dsl/leftinv", ROOT / "include/leftinv"):
        for source in sorted(top.rglob("*.[ch]pp")):
            file = source.relative_to(top).as_posix()
            for included in INCLUDE.findall(source.read_text(encoding="utf-8")):
                if not is_allowed(file, included):
                    yield f"{file} must not include {included}"


if __name__ == "__main__":
    sys.exit("\n".join(complaints()) or 0)
