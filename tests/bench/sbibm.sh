#!/usr/bin/env bash
# Usage: tests/bench/run sbibm [RUNS] [--observations N ...] [--seed N]
# Scores the density example's posteriors on the tasks of sbibm; see sbibm/score.py --help.
set -euo pipefail
# shellcheck source=tests/support/setup.sh
source "$(dirname "$0")/../support/setup.sh"

require_python "$root/tests/bench/sbibm/requirements.txt" "$build/sbibm"
# Only its data are read: the observations and the reference posteriors.
wheel=$build/sbibm/sbibm-1.1.0-py2.py3-none-any.whl
[[ -f $wheel ]] || "$build/sbibm/bin/pip" download --quiet --no-deps --dest "$build/sbibm" sbibm==1.1.0
build_targets examples.density examples.posterior
OMP_NUM_THREADS=1 "$build/sbibm/bin/python" -B "$root/tests/bench/sbibm/score.py" \
  --wheel "$wheel" --programs "$build/examples" --out "$build/out/sbibm" "$@"
