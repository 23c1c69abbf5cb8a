#!/usr/bin/env bash
# Usage: systems.sh FOLDER
# Calls the inverse that systems.cpp left in the folder as C.
set -euo pipefail
cc -std=c99 -O2 -I"$1" "$(dirname "$0")/call_decay.c" -o "$1/call_decay" -lm
"$1/call_decay" <"$1/expected.txt"
