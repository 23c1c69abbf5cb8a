"""Times log_prob beside hand-written Eigen, ONNX Runtime, OpenVINO and XLA, in float on one core.

No Python runs between the calls, every call gets new rows, and each side must first agree with
NumPy in double. The speed-up is over the fastest peer.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from flow_name import flow_named
from flow_text import WRITINGS, SplineByProducts
from race import MAIN_FLOWS, OURS, Entry, Table, parser_for, positive
from shared_libraries import is_available, library_of
from sides import NativeSide
from workload import Workload

PEERS = ["eigen", "onnxruntime", "openvino", "xla"]
SWEPT_FLOWS = [*MAIN_FLOWS, "8/affine/16"]
FLOWS = [
    *SWEPT_FLOWS,
    *("2/affine/32", "6/affine/50", "20/spline/100", "32/affine/512"),
    *("8/affine/64/tanh", "8/spline/64/silu", "64/affine/256/gelu"),
]
ROWS = "1,8,4096"
SWEPT_ROWS = "1-9,12,15-17,24,31-33,48,63-65,100,128,129,255,256"
POOL = 8192  # the fewest different rows, too many for a branch predictor to learn


def parts_of(rows: int) -> list[int]:
    """A peer may cut a large batch into equal parts that fit the cache."""
    part = max(size for size in range(1, 257) if rows % size == 0)
    return [rows, part] if 32 <= part < rows else [rows]


def eigen_entries(workload: Workload, rows: int) -> Iterator[Entry]:
    """Its code for one sample, in a loop, also competes."""
    weights = np.concatenate([each.ravel() for each in itertools.chain(*workload.couplings)])
    library = library_of("eigen", workload.flow)
    for part in dict.fromkeys([*parts_of(rows), 1]):
        yield NativeSide("eigen", library, workload, part, weights).entry(rows)


def peer_entries(peer: str, workload: Workload, rows: int) -> Iterator[Entry]:
    if peer == "eigen":
        yield from eigen_entries(workload, rows)
        return
    # JAX and ONNX take seconds to import, which a run without them should not pay.
    for writing, part in itertools.product(WRITINGS[workload.flow.law], parts_of(rows)):
        if peer == "xla":
            from in_jax import xla_entries

            yield from xla_entries(workload, writing, rows, part)
        elif (peer, writing) != ("openvino", SplineByProducts):  # version 2026.5 crashes on it
            from in_onnx import write_onnx

            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "flow.onnx")
                write_onnx(file, workload.flow, writing, workload.couplings, part)
                yield NativeSide(peer, library_of(peer), workload, part, file).entry(rows)


def compare(table: Table, peers: list[str], workload: Workload, counts: list[int]) -> None:
    library = library_of(OURS, workload.flow)
    gains: dict[int, float] = {}
    for rows in counts:
        entries = [NativeSide(OURS, library, workload, rows, workload.weights).entry(rows)]
        entries += [entry for peer in peers for entry in peer_entries(peer, workload, rows)]
        gains[rows] = table.add("" if gains else str(workload), rows, entries)
    if len(gains) > 3:
        worst = min(gains, key=gains.__getitem__)
        print(f"The least speed-up is {gains[worst]:.2f}, at a row count of {worst}.")


def counts_in(text: str) -> list[int]:
    counts: list[int] = []
    for span in text.split(","):
        first, dash, last = span.partition("-")
        numbers = range(positive(first), positive(last if dash else first) + 1)
        if not numbers:
            raise argparse.ArgumentTypeError(f"expected a rising range; found '{span}'")
        counts += numbers
    return list(dict.fromkeys(counts))


def main() -> None:
    parser = parser_for("native", __doc__, FLOWS, PEERS, rounds=25)
    parser.add_argument("--rows", type=counts_in, help=f"such as 1-256; default: {ROWS}")
    sweep = f"make the defaults {' '.join(SWEPT_FLOWS)} --rows {SWEPT_ROWS}"
    parser.add_argument("--sweep", action="store_true", help=sweep)
    options = parser.parse_args()
    flows = options.flows or map(flow_named, SWEPT_FLOWS if options.sweep else FLOWS)
    counts = options.rows or counts_in(SWEPT_ROWS if options.sweep else ROWS)

    peers = [peer for peer in options.peers if is_available(peer)]
    for peer in options.peers:
        if peer not in peers:
            print(f"{peer} is not installed, so the speed-ups leave it out.")
    if not peers:
        sys.exit("No peer is left to compare with.")
    table = Table(peers, options.rounds)
    for flow, kind in itertools.product(flows, options.weights):
        compare(table, peers, Workload(flow, kind, max(POOL, 2 * max(counts))), counts)


if __name__ == "__main__":
    main()
