#!/usr/bin/env bash
# 4096 rows of a 16-dimensional MAF of 5 layers, beside zuko with the same weights.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

cmake --build "$LEFTINV_BUILD" --target python_native >/dev/null
PYTHONPATH=dsl/python "$LEFTINV_PEERS" tests/bench/peers/autoregressive.py "$folder" >"$folder/peer"
"$LEFTINV_PROGRAM" "$folder" | paste - "$folder/peer" |
  awk '{ printf "%-8s  leftinv %6.2f ms  zuko %7.2f ms  speed-up %.1f\n", $1, 1e3 * $2, 1e3 * $4, $4 / $2 }'
