"""Times a step of Adam on 256 new rows beside PyTorch and JAX, in float on one core.

Each side's first loss must agree with NumPy in double. PyTorch counts with the better of eager and
torch.compile. JAX is called once for each step, and jax-scan runs eight in one compiled program.
The speed-up is over the fastest peer.
"""

import ctypes
import itertools
import time
from collections.abc import Callable, Iterator
from functools import partial

from flow_name import flow_named
from flow_text import WRITINGS
from race import MAIN_FLOWS, OURS, Entry, Table, parser_for
from shared_libraries import library_of
from workload import Workload, address

PEERS = ["pytorch", "jax", "jax-scan"]
BATCH = 256
POOL = 16 * BATCH
# As in step_seconds of workloads.hpp, which times our side: a round is the best of three windows.
RATE = 1e-5
WINDOW = 8


def our_entry(workload: Workload) -> Entry:
    library = library_of("training", workload.flow)
    library.first_loss.restype = library.time_step.restype = ctypes.c_double
    library.training_instruction_set.restype = ctypes.c_char_p
    weights, x = address(workload.weights), address(workload.x)
    workload.check_loss(OURS, library.first_loss(weights, x, BATCH), BATCH)
    seconds = partial(library.time_step, weights, x, ctypes.c_long(POOL), BATCH)
    return Entry(OURS, f"on {library.training_instruction_set().decode()}", seconds)


def entry_of(peer: str, version: str, workload: Workload, steps: Callable[[], float]) -> Entry:
    workload.check_loss(peer, steps(), BATCH)

    def window() -> float:
        start = time.process_time()
        steps()
        return (time.process_time() - start) / WINDOW

    return Entry(peer, version, lambda: min(window() for _ in range(3)))


def peer_entries(peer: str, workload: Workload) -> Iterator[Entry]:
    windows = workload.x.reshape(-1, WINDOW, BATCH, workload.flow.dimensions)
    # Each takes seconds to import, which a run without it should not pay.
    for writing in WRITINGS[workload.flow.law]:
        if peer == "pytorch":
            import in_torch

            for compiles in (False, True):
                steps = in_torch.torch_steps(workload, writing, windows, RATE, compiles)
                yield entry_of(peer, in_torch.VERSION, workload, steps)
        else:
            import in_jax

            steps = in_jax.jax_steps(workload, writing, windows, RATE, scans=peer == "jax-scan")
            yield entry_of(peer, in_jax.VERSION, workload, steps)


def main() -> None:
    options = parser_for("step", __doc__, MAIN_FLOWS, PEERS, rounds=7).parse_args()
    flows = options.flows or map(flow_named, MAIN_FLOWS)
    table = Table(options.peers, options.rounds)
    for flow, kind in itertools.product(flows, options.weights):
        workload = Workload(flow, kind, POOL)
        entries = [our_entry(workload)]
        entries += [entry for peer in options.peers for entry in peer_entries(peer, workload)]
        table.add(str(workload), BATCH, entries)


if __name__ == "__main__":
    main()
