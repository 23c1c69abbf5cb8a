#!/usr/bin/env bash
# Usage: one_set_each.sh OBJECT...
# The linker keeps one copy of each inline function. So every function that the object of an
# instruction set offers it must have that set in its name, or it could run where that set is missing.
set -euo pipefail

shared=$(for object in "$@"; do nm --defined-only --extern-only --demangle "$object"; done |
  grep -E '^[0-9a-f]+ [TW] ' | grep -vE 'avx512|avx2|__clang_call_terminate' || true)
[[ -z $shared ]] || { echo "These could be taken for code of another set:" && echo "$shared" && exit 1; }
