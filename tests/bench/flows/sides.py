"""The sides of the comparison of log_prob that are C++ libraries; see timing.cpp."""

import ctypes
import sys
import weakref
from pathlib import Path

import numpy as np
from flow_text import Array
from race import Entry
from workload import Workload, address

ROUND_SECONDS = 2e-3


class Job(ctypes.Structure):
    _fields_ = (
        ("weights", ctypes.c_void_p),
        ("onnx_file", ctypes.c_char_p),
        ("dimensions", ctypes.c_long),
        ("rows", ctypes.c_long),
    )


class NativeSide:
    """A side that is ready for calls of `part` rows. Its model is an array of weights or a file."""

    def __init__(
        self, name: str, library: ctypes.CDLL, workload: Workload, part: int, model: Array | Path
    ) -> None:
        self.name, self.library, self.workload, self.part = name, library, workload, part
        library.open_side.restype = ctypes.c_void_p
        library.version_of.restype = ctypes.c_char_p
        library.time_calls.restype = ctypes.c_double
        source = (None, bytes(model)) if isinstance(model, Path) else (address(model), None)
        job = Job(*source, workload.flow.dimensions, part)
        self.handle = ctypes.c_void_p(library.open_side(ctypes.byref(job)))
        if not self.handle:
            sys.exit(f"{name} cannot run {workload.flow}")
        weakref.finalize(self, library.close_side, self.handle)
        self.results = np.full(len(workload.x), np.nan, np.float32)
        self.next_row = 0

    def run(self, rows: int) -> float:
        """The seconds for so many rows, which follow those of the last run."""
        first = self.next_row if self.next_row + rows <= len(self.results) else 0
        self.next_row = first + rows
        x, results = address(self.workload.x[first:]), address(self.results[first:])
        calls = ctypes.c_long(rows // self.part)
        return float(self.library.time_calls(self.handle, x, results, calls))

    def entry(self, rows: int) -> Entry:
        """For batches of `rows` rows, a multiple of the part."""
        checked = max(256 // rows, 1)
        self.run(checked * rows)
        self.workload.check(self.name, self.results[: checked * rows])
        fitting = ROUND_SECONDS * checked / self.run(checked * rows)
        calls = int(np.clip(fitting, 1, len(self.results) // (2 * rows)))

        def seconds() -> float:
            if rows <= 256:
                self.run(self.part)  # the other sides have taken over the caches
            return self.run(calls * rows) / calls

        return Entry(self.name, self.library.version_of(self.handle).decode(), seconds)
