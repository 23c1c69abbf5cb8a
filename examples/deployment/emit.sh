#!/usr/bin/env bash
# Usage: emit.sh FOLDER
# Calls the header that emit.cpp left in the folder from a C program, and from Python.
set -euo pipefail
callers=$(dirname "$0")

cc -std=c99 -O2 -I"$1" "$callers/call_wave.c" -o "$1/call_wave" -lm
"$1/call_wave" <"$1/expected.txt"

# An empty WAVE_API exports the functions.
cc -std=c99 -O2 -shared -fPIC -DWAVE_API= -x c "$1/wave.h" -o "$1/libwave.so" -lm
python3 "$callers/call_wave.py" "$1"
