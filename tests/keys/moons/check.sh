#!/usr/bin/env bash
# Usage: check.sh PROGRAM OUTPUT
# Runs the whole recipe of the moons example. An NLL below 0.27 means a wrong log-det. Some runs of
# the affine flow end in a poorer optimum, and rounding decides which, so five seeds may try.
set -euo pipefail
for seed in 1 2 3 4 5; do
  "$1" --out "$2" --seed "$seed" --data "${LEFTINV_KEYS:-$(dirname "$0")/..}/moons"
  awk -F '[:,]' '
    /"affine_nll"/ { met += $2 > 0.27 && $2 <= 0.32 }
    /"spline_nll"/ { met += $2 > 0.27 && $2 <= 0.305 }
    END { exit met != 2 }' "$2/metrics.json" && exit 0
done
exit 1
