#!/usr/bin/env bash
# Usage: tests/bench/run native [FLOWS] [OPTIONS]
# log_prob beside Eigen, ONNX Runtime, OpenVINO and XLA, all called natively; see --help.
set -euo pipefail
# shellcheck source=tests/bench/flows/environment.sh
source "$(dirname "$0")/flows/environment.sh"

require_python "$root/tests/bench/flows/requirements.txt" "$store/python"
# Of OpenVINO's wheel only the headers and the libraries are used.
[[ -d $store/openvino/openvino ]] ||
  "$store/python/bin/pip" install --quiet --no-deps --target "$store/openvino" openvino ||
  echo "OpenVINO could not be installed." >&2
# ONNX Runtime's wheel has no headers.
[[ -f $store/onnxruntime/lib/libonnxruntime.so ]] ||
  micromamba create --yes --quiet --prefix "$store/onnxruntime" --channel conda-forge \
    'onnxruntime-cpp=*=*cpu*' ||
  echo "ONNX Runtime could not be installed. It comes from conda-forge, through micromamba." >&2

# ONNX Runtime needs its own C++ library, and a process keeps the first one that it loads.
newer=$store/onnxruntime/lib/libstdc++.so.6
[[ ! -f $newer ]] || export LD_PRELOAD=$newer
exec "$store/python/bin/python" -B -u tests/bench/flows/compare_log_prob.py "$@"
