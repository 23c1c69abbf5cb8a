#!/usr/bin/env bash
# Usage: tests/bench/run step [FLOWS] [OPTIONS]
# A training step beside PyTorch and JAX; see --help.
set -euo pipefail
# shellcheck source=tests/bench/flows/environment.sh
source "$(dirname "$0")/flows/environment.sh"

exec "$LEFTINV_PEERS" -B -u tests/bench/flows/compare_step.py "$@"
