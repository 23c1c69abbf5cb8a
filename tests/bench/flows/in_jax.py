"""The flow's text in JAX: XLA's side of the comparison of log_prob, and a training step."""

import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from flow_name import Flow
from flow_text import Array, Law, Library, Text
from race import Entry
from workload import Workload

ACTIVATIONS = {
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
    "silu": jax.nn.silu,
    "gelu": lambda h: h * (0.5 + 0.5 * jax.lax.erf(h * 0.5**0.5)),
}
VERSION = str(jax.__version__)
# Multiply-adds in a round of some milliseconds, beside which the one call from Python is small.
ROUND_WORK = 10**8
# environment.sh has XLA make one kernel of a whole loop, which is best for few rows. Without that
# pass its runtime schedules the operations one by one, and can call a matrix library.
ONE_KERNEL: dict[str, str] = {}
MANY_KERNELS = {"xla_disable_hlo_passes": "small-while-loop-hoisting"}


def text_of(flow: Flow, writing: type[Law]) -> Text:
    floats = partial(jnp.asarray, dtype=jnp.float32)
    return Text(flow, writing, Library(jnp, ACTIVATIONS[flow.activation], floats))


def xla_entries(workload: Workload, writing: type[Law], rows: int, part: int) -> Iterator[Entry]:
    """The loop over calls lies inside the compiled program, and the weights are its constants."""
    flow, x = workload.flow, workload.x
    calls = int(np.clip(ROUND_WORK // (flow.parameters * rows), 1, len(x) // (2 * rows)))
    whole_rounds = x[: len(x) - len(x) % (calls * rows)]
    rounds = whole_rounds.reshape(-1, calls * rows // part, part, flow.dimensions)
    inputs = [jax.device_put(each) for each in rounds]
    log_prob = partial(text_of(flow, writing).log_prob, workload.couplings)
    lowered = jax.jit(lambda parts: jax.lax.map(log_prob, parts)).lower(inputs[0])

    def entry_of(program: Callable[[Array], Array]) -> Entry:
        workload.check("xla", np.ravel(program(inputs[0])))
        turns = itertools.cycle(inputs)

        def seconds() -> float:
            parts = next(turns)
            start = time.process_time()
            program(parts).block_until_ready()
            return (time.process_time() - start) / calls

        return Entry("xla", f"of JAX {VERSION}", seconds)

    for options in (ONE_KERNEL, MANY_KERNELS) if part < 256 else (MANY_KERNELS,):
        yield entry_of(lowered.compile(options))


def jax_steps(
    workload: Workload, writing: type[Law], windows: Array, rate: float, scans: bool
) -> Callable[[], float]:
    """A function that takes a step of Adam on each batch of the next window, and gives the first
    loss. With `scans` the whole window is one compiled program."""
    log_prob = text_of(workload.flow, writing).log_prob
    each = jax.tree.map

    def update(state: tuple[Array, ...], rows: Array) -> tuple[tuple[Array, ...], Array]:
        theta, mean, square, t = state
        loss, gradient = jax.value_and_grad(lambda w: -log_prob(w, rows).mean())(theta)
        mean = each(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = each(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
        size = rate * (1 - 0.999**t) ** 0.5 / (1 - 0.9**t)
        theta = each(lambda w, m, s: w - size * m / (jnp.sqrt(s) + 1e-8), theta, mean, square)
        return (theta, mean, square, t + 1), loss

    zeros = partial(each, jnp.zeros_like, workload.couplings)
    state = (each(jnp.array, workload.couplings), zeros(), zeros(), jnp.float32(1))
    if scans:
        update_all = partial(jax.lax.scan, update)
        program = jax.jit(update_all, donate_argnums=0, compiler_options=MANY_KERNELS)
        turns = itertools.cycle([[jax.device_put(window)] for window in windows])
    else:
        program = jax.jit(update, donate_argnums=0)
        turns = itertools.cycle([list(map(jax.device_put, window)) for window in windows])

    def steps() -> float:
        nonlocal state
        losses = []
        for rows in next(turns):
            state, loss = program(state, rows)
            losses.append(loss)
        jax.block_until_ready(loss)
        return float(np.asarray(losses[0]).flat[0])

    return steps
