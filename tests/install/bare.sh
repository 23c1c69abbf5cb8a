#!/usr/bin/env bash
# Installs as on a machine that has only the library's dependencies, and then has old ones.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

absent=(-DCMAKE_DISABLE_FIND_PACKAGE_{MPI,doctest,CLI11,PNG,ZLIB}"=ON")
configure() { cmake -G Ninja --no-warn-unused-cli "${absent[@]}" "$@"; }

# Usage: refused MESSAGE ARGUMENTS...
refused() {
  if configure "${@:2}" >log 2>&1 || ! grep -qF "$1" < <(tr -s '\n ' ' ' <log); then
    echo "Expected a refusal that says '$1', found:" >&2 && cat log >&2 && exit 1
  fi
}

# Usage: stand_in PACKAGE VERSION
stand_in() {
  mkdir -p "$1-$2"
  echo "add_library($1 INTERFACE IMPORTED)" >"$1-$2/$1Config.cmake"
  echo "set(PACKAGE_VERSION $2)" >"$1-$2/$1ConfigVersion.cmake"
  echo "-D$1_DIR=$scratch/$1-$2"
}

configure -S "$root" -B plain
configure -S "$root" -B untested -DBUILD_TESTING=OFF
if grep -E '^LEFTINV_(PYTHON|CLANG)' {plain,untested}/CMakeCache.txt; then exit 1; fi
cmake --build plain
cmake --install plain --prefix installed >/dev/null

mkdir project
printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(user CXX)' \
  'find_package(leftinv REQUIRED)' >project/CMakeLists.txt
configure -S project -B user -DCMAKE_PREFIX_PATH="$scratch/installed"

configure -S project -B user "$(stand_in xtensor 99.0)"
refused 'needs xtensor 0.24 or later, found 0.23.10' -S project -B user "$(stand_in xtensor 0.23.10)"
refused 'needs Eigen3 3.4 or later, found 3.3.9' -S "$root" -B plain "$(stand_in Eigen3 3.3.9)"

# Tests that were asked for are never skipped.
refused 'ZLIB' -S "$root" -B tested -DBUILD_TESTING=ON
