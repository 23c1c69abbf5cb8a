# shellcheck shell=bash
# Installing, configuring and building, shared by the run scripts.
# LEFTINV_BUILD names the build directory, and LEFTINV_JOBS the number of parallel jobs.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${LEFTINV_BUILD:-$root/build}
[[ $build == /* ]] || build=$PWD/$build
jobs=${LEFTINV_JOBS:-$(getconf _NPROCESSORS_ONLN)}

example_packages=(g++ cmake ninja-build libeigen3-dev libxsimd-dev libxtensor-dev libboost-dev
  nlohmann-json3-dev libcli11-dev libpng-dev zlib1g-dev gnuplot-nox fonts-dejavu-core)
# shellcheck disable=SC2034
mpi_packages=(libopenmpi-dev openmpi-bin)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs the example packages and the given ones on Debian 12 and 13 and on Ubuntu 24.04, which
# name them alike, and only lists them elsewhere.
require_packages() {
  local package missing=() needed=("${example_packages[@]}" "$@")
  if ! grep -qsxE 'VERSION_CODENAME=(bookworm|trixie|noble)' /etc/os-release; then
    echo "This is not Debian 12, Debian 13 or Ubuntu 24.04, so nothing is installed."
    echo "Needed, by their Debian names:"
    echo "  ${needed[*]}"
    return
  fi
  for package in "${needed[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing the missing packages: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

configure() {
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING "$@" >/dev/null
}

# Goes on after an error, so that one run shows them all.
build_targets() {
  cmake --build "$build" --parallel "$jobs" --target "$@" -- -k 0
}
