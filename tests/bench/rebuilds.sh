#!/usr/bin/env bash
# Usage: tests/bench/run rebuilds [COMMIT]
# The seconds to build a program that fits, saves and loads a flow, in a user's Release project:
# the first time, and after an edit. They stand beside those of COMMIT, by default the last release.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir "$folder"/{released,project}
git archive "${1:-db84c53}" | tar -x -C "$folder/released"
cp tests/install/consumer/main_job.cpp "$folder/project"
cat >"$folder/project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.25)
project(user CXX)
add_subdirectory(${SOURCE} leftinv)
foreach(program plain native precompiled alone)
  add_executable(${program} main_job.cpp)
  if(program STREQUAL "alone" AND TARGET leftinv::headers)
    target_link_libraries(${program} PRIVATE leftinv::headers)
  else()
    target_link_libraries(${program} PRIVATE leftinv::leftinv)
  endif()
endforeach()
target_compile_options(native PRIVATE ${NATIVE})
target_precompile_headers(precompiled PRIVATE <leftinv/leftinv.hpp>)
END
native=-march=native
[[ $(uname -m) == x86_64 ]] || native=-mcpu=native

# Usage: configure NAME SOURCE
configure() {
  cmake -S "$folder/project" -B "$folder/$1.build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DSOURCE="$2" -DNATIVE=$native >/dev/null
}
# Usage: seconds NAME PROGRAM
seconds() {
  local TIMEFORMAT=%R
  touch "$folder/project/main_job.cpp"
  { time taskset --cpu-list "$LEFTINV_CORES" cmake --build "$folder/$1.build" --target "$2" \
    --parallel 2 >/dev/null 2>&1; } 2>&1
}
configure released "$folder/released"
configure now "$PWD"
echo "the first build, on 2 cores: $(seconds now plain) s"
seconds now precompiled >/dev/null

# Usage: compare PROGRAM RELEASED_PROGRAM TURNS. The sides take turns, and the best time counts.
compare() {
  for ((turn = 0; turn < $3; ++turn)); do echo "$(seconds now "$1") $(seconds released "$2")"; done |
    awk -v name="$1" 'NR == 1 || $1 < now { now = $1 } NR == 1 || $2 < old { old = $2 }
      END { printf "a rebuild, %-12s %5.1f s against %5.1f s: %.1f times as fast\n", name, now, old, old / now }'
}
compare plain plain 2
compare native native 2
compare precompiled plain 2
compare alone plain 1
