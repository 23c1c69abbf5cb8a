#!/usr/bin/env bash
# Usage: tests/bench/run proofs
# The seconds that each compiler takes to check one formula or system of the tests, beyond what it
# takes to read the headers. Each is the best of three.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cat >"$folder/formula.cpp" <<'END'
#include "unit/proofs/catalogue.hpp"
using namespace leftinv;
using namespace leftinv::testing::catalogue;
#define X(name, formula, domain, image) \
  template <class T> constexpr bool name = facts_of(formula, (T{}, domain)).defined;
namespace each { LEFTINV_CATALOGUE(X) template <class> constexpr bool none = true; }
static_assert(each::NAME<int>);
END
cat >"$folder/system.cpp" <<'END'
#include "unit/systems/known_systems.hpp"
using namespace leftinv::testing::known_systems;
using none = leftinv::On<leftinv::Vec<1>>;
static_assert(leftinv::totality<NAME>.proved());
END

seconds() {
  for _ in 1 2 3; do
    { time -p "$1" "@$LEFTINV_BUILD/dsl.flags" -Itests -w -fsyntax-only "-DNAME=$3" "$folder/$2.cpp"; } 2>&1 |
      awk '$1 == "user" || $1 == "sys" { total += $2 } /error/ { exit 1 } END { print total }'
  done | sort -g | head -n 1
}

measure() {
  local kind=$1 base=() name
  for compiler in g++ clang++-19; do base+=("$(seconds $compiler "$kind" none)"); done
  printf '%-22s %6s %6s\n' "$kind" g++ clang
  grep -oP '\bX\(\K\w+' "$2" | grep -vx name | while read -r name; do
    echo "$name $(seconds g++ "$kind" "$name") $(seconds clang++-19 "$kind" "$name") ${base[*]}"
  done | awk '{ printf "%-22s %6.2f %6.2f\n", $1, $2 - $4, $3 - $5 }'
}

measure formula tests/unit/proofs/catalogue.hpp
measure system tests/unit/systems/known_systems.hpp
