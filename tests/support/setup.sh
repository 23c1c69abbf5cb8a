# shellcheck shell=bash
# What the tests, the benchmarks and the linters need beyond the examples.

# shellcheck source=examples/support/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../examples/support/setup.sh"
venv=$build/venv

# Usage: require_python REQUIREMENTS [ENVIRONMENT]
# Installs the file, once for each content; by default into the tests' environment.
require_python() {
  local stamp venv=${2:-$venv}
  stamp=$venv/installed-$(cksum <"$1" | cut -d ' ' -f 1)
  [[ ! -e $stamp ]] || return 0
  echo "Installing into $venv: $(xargs <"$1")"
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement "$1"
  touch "$stamp"
}

configure_tests() {
  require_packages doctest-dev ccache clang-19 dataset-fashion-mnist mricron-data git python3 \
    python3-venv "${mpi_packages[@]}"
  require_python "$root/tests/support/requirements.txt"
  configure -DLEFTINV_TESTS=ON -DLEFTINV_EXAMPLES=ON -DLEFTINV_PYTHON="$venv/bin/python"
}
