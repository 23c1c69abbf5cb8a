"""Hamiltonian Monte Carlo on many chains at once."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict, Unpack

from numpy.typing import ArrayLike

from leftinv.arguments import c_count, fill, require_known, seed_or_fresh
from leftinv.arrays import Array, address, as_table, new_array, real_array
from leftinv.callbacks import Call
from leftinv.densities import DensityFunction, HeldDensity, LogDensity
from leftinv.errors import Error
from leftinv.library import ChainResults, library


class ChainOptions(TypedDict, total=False):
    """As in C++. Without a seed, each call gives other draws."""

    chains: int
    draws: int
    warmup: int
    particles: int
    most_thinning: int
    seed: int | None
    start: ArrayLike | None


@dataclass(frozen=True)
class Chains:
    draws: Array = field(repr=False)
    """Row i is from chain i mod `chains`, so any first rows are from all of them."""
    r_hat: Array
    effective_size: Array
    tail_effective_size: Array
    transitions: int
    divergences: int
    acceptance: float
    jump_acceptance: float
    ok: bool


def chains_from(call: Call, name: str, arguments: Sequence[object], draws: Array) -> Chains:
    by_coordinate = new_array((3, draws.shape[1]))
    out = ChainResults(address(draws), *map(address, by_coordinate))
    call.run(name, *arguments, out)
    r_hat, effective_size, tail_effective_size = by_coordinate
    counts = (out.transitions, out.divergences, out.acceptance, out.jump_acceptance)
    return Chains(draws, r_hat, effective_size, tail_effective_size, *counts, bool(out.ok))


def run_chains(
    call: Call, name: str, arguments: Sequence[object], size: int, given: ChainOptions
) -> Chains:
    """Calls the C function of that name, whose last arguments are the options and the results."""
    require_known(given, ChainOptions.__annotations__, "chains")
    options = library().leftinv_default_chain_options()
    plain: dict[str, Any] = {**given, "seed": seed_or_fresh(given.get("seed"))}
    if (start := plain.pop("start", None)) is not None:
        start = as_table(start, (size,), "start")
        options.start, options.start_rows = address(start), len(start)
    fill(options, plain, "chains")
    draws = new_array((options.chains * options.draws, size))
    chains = chains_from(call, name, (*arguments, options), draws)
    if not chains.ok:
        warnings.warn(
            f"the chains have not converged: R-hat is up to {chains.r_hat.max():.3f}, "
            f"the effective size is down to {chains.effective_size.min():.0f}, "
            f"and {chains.divergences} transitions diverged",
            RuntimeWarning,
            stacklevel=3,
        )
    return chains


def sample_chains(
    target: LogDensity | DensityFunction,
    prior: LogDensity | None = None,
    **options: Unpack[ChainOptions],
) -> Chains:
    """Draws from the target, or from the prior times it. A search for modes covers the prior."""
    call = Call()
    held_prior = None if prior is None else HeldDensity(call, prior, None, "prior")
    held = HeldDensity(call, target, held_prior.size if held_prior else None, "target")
    return run_chains(call, "sample_chains", (held, held_prior), held.size, options)


def diagnose_chains(draws: ArrayLike, chains: int) -> Chains:
    """R-hat and effective sizes for the draws of any sampler, laid out like `Chains.draws`."""
    table = real_array(draws, "draws")
    if table.ndim != 2:
        raise Error(f"draws: expected the shape (rows, size), found {table.shape}")
    arguments = (*table.shape, address(table), c_count(chains, "chains"))
    return chains_from(Call(), "diagnose_chains", arguments, table)
