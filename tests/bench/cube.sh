#!/usr/bin/env bash
# A Fourier operator on Darcy's flow in a cube, beside neuraloperator's FNO with the same budget.
# The arguments are the steps, the learning rate and the seed of both.
set -euo pipefail
folder=$LEFTINV_BUILD/cube
mkdir -p "$folder"
ours=$("$LEFTINV_PROGRAM" "$folder" "$@")
# Keeping freed memory spares PyTorch its page faults.
MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1073741824 \
  "$LEFTINV_PEERS" tests/bench/peers/cube.py "$folder" "$ours" "$@"
