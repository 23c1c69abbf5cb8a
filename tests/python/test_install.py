"""pip installs the package outside the checkout. ccache lets the second route reuse the objects."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from networks import ROOT

USE = """
import leftinv, numpy as np, sys
assert leftinv.__file__.startswith(sys.argv[1])
model = leftinv.Model("Bijective<Coupling<2>, ActNorm>", seed=1)
model.fit(5 + np.random.default_rng(1).normal(size=(999, 2)), steps=5)
model.save("flow")
assert abs(leftinv.load("flow").log_prob([5, 5]) + np.log(2 * np.pi)) < 0.2
"""


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """Its `source` is a repository of the working tree, which need not be one itself."""
    folder = tmp_path_factory.mktemp("install")
    for part in (".cmake", "dsl", "include", "examples"):
        shutil.copytree(ROOT / part, folder / "source" / part)
    shutil.copy(ROOT / "CMakeLists.txt", folder / "source")
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in ("init --quiet", "add --all", "commit --quiet -m Copy"):
        subprocess.run([*git, *command.split()], cwd=folder / "source", check=True)
    return folder


def pip(scratch, *arguments):
    environment = {
        **os.environ,
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": str(scratch),
        "SKBUILD_BUILD_DIR": "../../build",
        "TMPDIR": str(scratch),
        "PYTHONPATH": "",
    }
    environment.setdefault("CCACHE_DIR", str(scratch / "ccache"))
    offline = ["--quiet", "--no-index", "--no-deps", "--no-cache-dir", "--no-build-isolation"]
    command = [sys.executable, "-m", "pip", *arguments, *offline, "--check-build-dependencies"]
    subprocess.run(command, cwd=scratch, env=environment, check=True)


def check_use(site, folder):
    """The compiler lists what it reads, and none of that may be a library of this machine."""
    environment = {
        **os.environ,
        "PYTHONPATH": str(site),
        "LEFTINV_BUILD": str(folder),
        "LEFTINV_CACHE": str(folder / "cache"),
        "CXX": f"c++ -MD -MF {folder / 'read'}",
    }
    subprocess.run([sys.executable, "-c", USE, site], cwd=folder, env=environment, check=True)
    read = (folder / "read").read_text().split()
    others = [path for path in read if re.search("/(boost|Eigen|xsimd|nlohmann)/", path)]
    assert others
    assert all(path.startswith(str(site)) for path in others)


def test_from_a_git_url(scratch, tmp_path):
    pip(
        scratch,
        "install",
        "--target",
        "git",
        f"git+file://{scratch}/source#subdirectory=dsl/python",
    )
    check_use(scratch / "git", tmp_path)


def test_from_a_wheel(scratch, tmp_path):
    pip(scratch, "wheel", "source/dsl/python")
    shutil.rmtree(scratch / "source/build")
    [wheel] = scratch.glob("leftinv-*-py3-none-*.whl")
    assert {"py.typed", "NOTICES.txt"} <= {
        name.split("/")[-1] for name in zipfile.ZipFile(wheel).namelist()
    }
    pip(scratch, "install", "--target", "wheel", wheel)
    check_use(scratch / "wheel", tmp_path)
