#!/usr/bin/env bash
taskset --cpu-list "$LEFTINV_CORES" "$LEFTINV_PROGRAM"
