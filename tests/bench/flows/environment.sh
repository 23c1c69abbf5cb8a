# shellcheck shell=bash
# What both comparisons of flows need: the runtime, one thread for each peer, and the caches.

# shellcheck source=tests/support/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/setup.sh"
store=$build/flows
mkdir -p "$store"
taskset --cpu-list "$LEFTINV_CORES" \
  cmake --build "$build" --parallel "$jobs" --target leftinv_runtime >&2

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 JAX_CPU_ENABLE_ASYNC_DISPATCH=false
# With this threshold XLA makes one kernel of a whole loop, which is much faster for few rows.
XLA_FLAGS=--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000
export XLA_FLAGS="$XLA_FLAGS --xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
# Keeping freed memory spares the peers their page faults.
export MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1073741824

export JAX_COMPILATION_CACHE_DIR=$store/jax JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0
export TORCHINDUCTOR_CACHE_DIR=$store/torch CCACHE_DIR=$store/ccache CCACHE_BASEDIR=$root
