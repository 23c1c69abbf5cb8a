"""Compiles a type, once, into a program that saves a new model of it for any seed."""

import fcntl
import functools
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from leftinv.arrays import real_array
from leftinv.diagnostics import complaint_in
from leftinv.errors import Error
from leftinv.library import NATIVE

INCLUDE = NATIVE / "include"
RUNTIME = NATIVE / "libleftinv_runtime.a"
# The program only traces the layers, so optimising it would gain nothing.
FLAGS = ("-std=c++20", "-O0", "-w", "-DLEFTINV_COMPILED", "-pthread", "-s")
HEADERS = (
    "dsl.hpp",
    "layers/*.hpp",
    "operators/language.hpp",
    "random/*.hpp",
    "c_interface/new_model.hpp",
)


def source_of(cpp_type: str, grid: str, bits: int) -> str:
    headers = [file for each in HEADERS for file in sorted((INCLUDE / "leftinv").glob(each))]
    includes = "".join(f"#include <{file.relative_to(INCLUDE)}>\n" for file in headers)
    return f"""{includes}
using namespace leftinv;
using namespace leftinv::symbols;
using Written =
{cpp_type}
;
struct Network : Written {{}};
Grid grid(const char* path) {{ return
{grid}
; }}
int main(int, char** arguments) {{
  return detail::save_new_model<Network, {"float" if bits == 32 else "double"}>(grid, arguments);
}}
"""


def write_scattered(points: ArrayLike, weights: ArrayLike, path: Path) -> str:
    """Returns the C++ that reads them, so that one compiled program serves every mesh."""
    nodes, each = real_array(points, "grid, points"), real_array(weights, "grid, weights")
    if nodes.ndim not in (1, 2) or each.shape != nodes.shape[:1]:
        raise Error(
            "grid: expected points of the shape (nodes, dim) and weights of the shape (nodes,), "
            f"found {nodes.shape} and {each.shape}"
        )
    rows = np.column_stack([nodes, each])
    rows.tofile(path)
    return f"detail::scattered_in(path, {rows.shape[1] - 1})"


def compiler_command() -> list[str]:
    named = os.environ.get("CXX", "").strip() or "c++"
    command = shlex.split(named)
    if shutil.which(command[0]) is None:
        raise Error(
            f"Model: expected a C++ compiler, found no program '{command[0]}'. "
            "Install g++ 12 or clang 19, or later, or name one in CXX"
        )
    return command


@functools.cache
def library_version() -> str:
    """Of its contents, since two commits may have one version number."""
    digest = hashlib.sha256()
    for file in (RUNTIME, *sorted(INCLUDE.glob("leftinv/**/*.hpp"))):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def key_of(source: str, command: list[str]) -> str:
    programs = [Path(found).resolve() for found in map(shutil.which, command) if found]
    versions = [(str(each), each.stat().st_size, each.stat().st_mtime_ns) for each in programs]
    facts = (source, command, versions, FLAGS, library_version())
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def cache_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    return Path(os.environ.get("LEFTINV_CACHE") or Path(caches, "leftinv")).absolute()


def output_of_failure(command: list[str], scratch: Path) -> str | None:
    """The command has a session of its own, so that an interrupt can end its children too."""
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "LC_ALL": "C", "TMPDIR": str(scratch)},
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate()[0].decode(errors="replace")
        except BaseException:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode == 0:
        return None
    return output or f"expected {command[0]} to succeed, found the status {process.returncode}"


def compile_into(program: Path, source: str, command: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=program.parent, ignore_cleanup_errors=True) as folder:
        text, made = Path(folder, "network.cpp"), Path(folder, "network")
        text.write_bytes(os.fsencode(source))
        arguments = [*FLAGS, f"-I{INCLUDE}", str(text), str(RUNTIME), "-o", str(made)]
        if failure := output_of_failure(command + arguments, Path(folder)):
            error = Error(complaint_in(failure))
            error.compiler_output = failure
            raise error
        with made.open("rb") as file:
            os.fsync(file)
        made.replace(program)


def program_for(source: str) -> Path:
    command = compiler_command()
    program = cache_folder() / key_of(source, command)
    if not program.exists():
        program.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with program.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                compile_into(program, source, command)
    return program


def save_new_model(source: str, seed: int, path: Path) -> None:
    try:
        failure = output_of_failure([str(program_for(source)), str(seed), str(path)], path.parent)
    except OSError as error:
        raise Error(
            f"Model: expected a cache in which programs can be written and run, found: {error}. "
            "Name another folder in LEFTINV_CACHE"
        ) from None
    if failure:
        raise Error(failure)
