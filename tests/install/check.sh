#!/usr/bin/env bash
# Usage: check.sh package|git|subdirectory BUILD VERSION SUPPORT_LIBRARY
# Builds a user's project outside the checkout. CXX and CXXFLAGS are the user's.
set -euo pipefail
route=$1 build=$2 version=$3 support=$4
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Usage: expect CLAIM COMMAND...
expect() { "${@:2}" || { echo "Expected that $1." >&2 && exit 1; }; }
lacks() { ! grep -E "$@"; }

make_package() {
  cmake --install "$build" --prefix installed >/dev/null
  expect "the package names no folder of this machine" lacks -r "$root|$scratch" installed/share/cmake
  cpack --config "$build/CPackConfig.cmake" -G 'TGZ;DEB' -B "$scratch/packages" >/dev/null
  tar -xf "packages/leftinv-$version.tar.gz"
  mv "leftinv-$version" moved
  expect "the tarball holds what is installed" diff -r installed moved
  rm -r installed
  command -v dpkg-deb >/dev/null || return 0
  dpkg-deb --raw-extract packages/*.deb deb
  expect "the .deb holds the same" diff -r deb/usr moved
  expect "the .deb names its dependencies" grep -q '^Depends: .*libeigen3-dev' deb/DEBIAN/control
}

# Of the working tree, which need not be committed, or a repository at all.
make_repository() {
  mkdir source
  cp -r "$root"/{CMakeLists.txt,.cmake,dsl,include,examples,tests} source
  git -C source init --quiet --initial-branch main
  git -C source add --all
  git -C source -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet -m Copy
}

configure() {
  cmake -S project -B "$1" -G Ninja -DROUTE="$route" -DSOURCE="$scratch/source" \
    -DCMAKE_PREFIX_PATH="$scratch/moved" -DVERSION="$2" -DSUPPORT="$support" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
}

cp -r "$root/tests/install/consumer" project
cp -r "$root"/examples/{manifolds/manifold.cpp,support} project
if [[ $route == package ]]; then
  make_package
  expect "a version from the future is refused" \
    grep -q 'compatible with requested version' < <(configure future 99 2>&1 | tr -s '\n ' ' ')
else
  make_repository
fi
configure out "$version"

mapfile -t commands < <(grep '"command".*manifold' out/compile_commands.json)
expect "only the user's programs and the runtime are built" \
  lacks -v 'project/|leftinv/runtime/sources/' < <(ninja -C out -t commands all | grep -F ' -c ')
expect "the user's flags are kept" grep -qF -- "$CXXFLAGS" <<<"${commands[0]}"
expect "no flag is added" lacks -e ' -[WOfmg]|-DNDEBUG' <<<"${commands[0]/"$CXXFLAGS"/}"
expect "the checkout's headers are not used" lacks "$root/(include|dsl)" <<<"${commands[0]}"
expect "no test is added" grep -q 'Total Tests: 0' < <(ctest --test-dir out --show-only)
cmake --install out --prefix theirs >/dev/null
expect "nothing joins the user's installation" test ! -e theirs

# The tests' own build compiles the runtime from a source tree, so here one route does for all.
case $route in
  package)
    cmake --build out --target manifold
    out/manifold --quick --out results
    expect "the main job wrote its results" grep -q '"psnr"' results/metrics.json
    expect "it drew its picture" test -s results/manifold.png
    ;;
  git)
    cmake --build out --target with_nothing_to_link
    expect "the runtime is not built for the headers alone" test -z "$(find out -name '*.a')"
    out/with_nothing_to_link
    ;;
esac
