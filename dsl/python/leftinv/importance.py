"""Importance sampling from a flow."""

import warnings
from dataclasses import dataclass, field

from leftinv.arguments import c_count, seed_or_fresh
from leftinv.arrays import Array, address, new_array
from leftinv.callbacks import Call
from leftinv.densities import HeldDensity
from leftinv.handle import Handle
from leftinv.library import Weighted


@dataclass(frozen=True)
class WeightedSamples:
    values: Array = field(repr=False)
    log_weights: Array = field(repr=False)
    """ln p - ln q, for the target p and the density q from which the samples come."""
    weights: Array = field(repr=False)
    """The same as shares of 1."""
    log_evidence: float
    """ln of the integral of p."""
    standard_error: float
    effective_size: float
    pareto_k: float
    ok: bool


def importance_sample(
    call: Call,
    handle: Handle,
    target: HeldDensity,
    context: Array | None,
    samples: int,
    seed: int | None,
    widen: bool,
) -> WeightedSamples:
    count = c_count(samples, "samples")
    values, log_weights, weights = (
        new_array((count, *each)) for each in (handle.output_shape, (), ())
    )
    out = Weighted(address(values), address(log_weights), address(weights))
    options = count, seed_or_fresh(seed), bool(widen)
    call.run("importance_sample", handle, target, address(context), *options, out)
    if not out.ok:
        warnings.warn(
            f"importance_sample: the flow is too far from the target to trust the weights, whose "
            f"effective size is {out.effective_size:.0f} and Pareto k {out.pareto_k:.2f}",
            RuntimeWarning,
            stacklevel=3,
        )
    summary = (out.log_evidence, out.standard_error, out.effective_size, out.pareto_k)
    return WeightedSamples(values, log_weights, weights, *summary, bool(out.ok))
