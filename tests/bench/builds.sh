#!/usr/bin/env bash
# Usage: tests/bench/run builds [COMMIT]
# The flows under other compilers and flags, as times relative to g++ -O3 for this processor. COMMIT,
# by default the last release, is built in that way too.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/released"
git archive "${1:-db84c53}" | tar -x -C "$folder/released"
cmake --build "$LEFTINV_BUILD" --target leftinv_runtime >/dev/null

native=-march=native
[[ $(uname -m) == x86_64 ]] || native=-mcpu=native
builds=("g++ -O3 $native" "g++ -O3" "g++ -O0" "clang++-19 -O3 $native" "g++ -O3 $native -DREAL=double")
for i in "${!builds[@]}"; do
  ${builds[i]} "@$LEFTINV_BUILD/compiled.flags" -Itests -w tests/bench/flows.cpp \
    "$LEFTINV_BUILD/libleftinv_runtime.a" -o "$folder/$i"
done
(cd "$folder/released" && g++ -O3 $native -Iinclude -Idsl -Itests "@$LEFTINV_BUILD/library.flags" -w \
  tests/bench/flows.cpp -o "$folder/${#builds[@]}")
builds+=("${1:-db84c53}: g++ -O3 $native")

# A shared machine is slow for seconds at a time, so the builds take turns and the best time counts.
for _ in {1..3}; do
  for i in "${!builds[@]}"; do "$folder/$i" >>"$folder/$i.times"; done
done
for i in "${!builds[@]}"; do
  grep -E ' (one|batch|step) ' "$folder/$i.times" | sort -k1,2 -k3g | sort -suk1,2 >"$folder/$i.best"
  paste "$folder/$i.best" "$folder/0.best" | awk -v build="${builds[i]}" '
    BEGIN { printf "%-38s", build }
    { printf "%s %.2f", $2 == "batch" ? "  " $1 " batch/one/step" : "", $3 / $6 }
    END { print "" }'
done
