"""Builds and loads the C++ sides. ccache keeps the objects, so most runs only link."""

import ctypes
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from flow_name import Flow

BUILD = Path(os.environ["LEFTINV_BUILD"])
STORE = BUILD / "flows"
SOURCES = Path("tests/bench/flows")
# The headers and the library of each peer that native.sh installs, as patterns under STORE.
INSTALLED = {
    "onnxruntime": (
        "onnxruntime/include/**/onnxruntime_cxx_api.h",
        "onnxruntime/lib/libonnxruntime.so",
    ),
    "openvino": ("openvino/openvino/include/openvino", "openvino/openvino/libs/libopenvino.so*"),
}


def is_available(side: str) -> bool:
    return all(any(STORE.glob(pattern)) for pattern in INSTALLED.get(side, ()))


def run(*command: str | Path) -> None:
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(f"Failed: {' '.join(map(str, command))}")


@cache
def library_of(name: str, flow: Flow | None = None) -> ctypes.CDLL:
    """NAME.cpp, compiled for the flow if one is given."""
    compiler = os.environ.get("CXX", "g++")
    common = [f"@{BUILD}/compiled.flags", f"@{BUILD}/bench.flags"]
    own = [f"-DCHOSEN_FLOW={flow.in_cpp}"] if flow else []
    linked: list[str | Path] = []
    if name in INSTALLED:
        header, library = (next(STORE.glob(pattern)).resolve() for pattern in INSTALLED[name])
        own += ["-isystem", str(header.parent)]
        linked += [library, f"-Wl,-rpath,{library.parent}"]
    elif name != "eigen":
        # Hidden, so that the runtime's functions are called directly, as they are in a program.
        linked += [BUILD / "libleftinv_runtime.a", "-Wl,--exclude-libs,ALL"]

    with tempfile.TemporaryDirectory(dir=STORE) as folder:
        units = {name: own} if name == "training" else {name: own, "timing": []}
        objects = [Path(folder, f"{unit}.o") for unit in units]
        for (unit, flags), made in zip(units.items(), objects, strict=True):
            run("ccache", compiler, *common, *flags, "-c", SOURCES / f"{unit}.cpp", "-o", made)
        run(compiler, "-shared", "-pthread", *objects, *linked, "-o", f"{folder}/{name}.so")
        return ctypes.CDLL(f"{folder}/{name}.so")
