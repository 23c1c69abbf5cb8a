#!/usr/bin/env bash
# Times neural tangent kernels beside neural-tangents, which needs an older JAX than the other peers.
set -euo pipefail
# shellcheck source=tests/support/setup.sh
source tests/support/setup.sh

folder=$build/bench-tangents
require_python tests/bench/peers/tangents.txt "$folder/venv"
"$LEFTINV_PROGRAM" "$folder"
XLA_FLAGS="--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1" \
  TF_CPP_MIN_LOG_LEVEL=3 TF_ENABLE_ONEDNN_OPTS=0 \
  "$folder/venv/bin/python" tests/bench/peers/tangents.py "$folder"
