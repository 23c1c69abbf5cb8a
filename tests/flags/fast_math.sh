#!/usr/bin/env bash
# Usage: fast_math.sh SOURCE_DIR GXX CLANGXX
# Every header that users include refuses -ffast-math, but those that hold no arithmetic at risk.
set -euo pipefail
cd "$1"

# Usage: refuses COMPILER FLAGS... FILE
refuses() {
  local message
  if message=$("$@" -std=c++20 -Iinclude -Idsl 2>&1) || [[ $message != *-fno-fast-math* ]]; then
    echo "expected advice to use -fno-fast-math from: $*"
    return 1
  fi
}

# Only the project's own headers are read, which is quick.
preprocess=(-ffast-math -M -MG -nostdinc)
for header in dsl/leftinv/dsl.hpp include/leftinv/*.hpp \
  include/leftinv/io/{idx,mapped,npy,png,table}.hpp; do
  case $header in
    */any_model.hpp) "$2" -std=c++20 -Iinclude -Idsl "${preprocess[@]}" "$header" >/dev/null ;;
    *) refuses "$2" "${preprocess[@]}" "$header" ;;
  esac
done

guard=dsl/leftinv/formula/arithmetic.hpp
for flag in -Ofast -ffinite-math-only -funsafe-math-optimizations -freciprocal-math; do
  refuses "$2" -fsyntax-only $flag $guard
  refuses "$3" -fsyntax-only $flag $guard
done
refuses "$3" -fsyntax-only -fno-honor-nans $guard
refuses "$3" -fsyntax-only -fno-honor-infinities $guard
