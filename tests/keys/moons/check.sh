#!/usr/bin/env bash
# Usage: check.sh PROGRAM OUTPUT
# Runs the whole recipe of the moons example. An NLL below 0.27 means a wrong log-det.
set -euo pipefail
"$1" --out "$2" --data "${LEFTINV_KEYS:-$(dirname "$0")/..}/moons"
awk -F '[:,]' '
  /"affine_nll"/ { met += $2 > 0.27 && $2 <= 0.32 }
  /"spline_nll"/ { met += $2 > 0.27 && $2 <= 0.305 }
  END { exit met != 2 }' "$2/metrics.json"
