"""Lets the sides take turns, and prints their times as a table."""

import argparse
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from flow_name import FORM, flow_named
from workload import KINDS

OURS = "leftinv"
MAIN_FLOWS = ["8/affine/64", "8/spline/64", "64/affine/256"]


@dataclass
class Entry:
    """One way for a side to do the work. A side counts with its fastest."""

    side: str
    version: str
    seconds: Callable[[], float]  # runs a round, and gives the time of one call
    best: float = math.inf


def race(entries: list[Entry], rounds: int) -> dict[str, float]:
    """The best round of each side. A shared machine is slow for seconds at a time, so the entries
    take turns. One that is far behind another of its own side drops out."""
    best = {entry.side: math.inf for entry in entries}
    for turn in range(rounds):
        margin = math.inf if turn == 0 else 3 if turn < 3 else 1.3
        for entry in entries:
            if entry.best <= margin * best[entry.side]:
                entry.best = min(entry.best, entry.seconds())
                best[entry.side] = min(best[entry.side], entry.best)
    return best


class Table:
    def __init__(self, peers: list[str], rounds: int) -> None:
        self.sides, self.rounds, self.has_head = [OURS, *peers], rounds, False

    def add(self, title: str, rows: int, entries: list[Entry]) -> float:
        """Races, prints the line under its title, if any, and gives the speed-up."""
        if not self.has_head:
            versions = {entry.side: entry.version for entry in entries}
            print(", ".join(f"{side} {versions[side]}" for side in self.sides))
            print(f"Microseconds a call, the best of {self.rounds} rounds\n")
            print(line_of(["rows", *self.sides, "speed-up"]))
            self.has_head = True
        if title:
            print(title)
        best = race(entries, self.rounds)
        fastest = min(self.sides[1:], key=best.__getitem__)
        gain = best[fastest] / best[OURS]
        times = (f"{1e6 * best[side]:.{2 if best[side] < 1e-4 else 0}f}" for side in self.sides)
        print(line_of([str(rows), *times, f"{gain:.2f}"]), "over", fastest)
        return gain


def line_of(cells: list[str]) -> str:
    return "".join(f"{cell:>12}" for cell in cells)


def some_of(known: list[str]) -> Callable[[str], list[str]]:
    def names_in(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if not set(names) <= set(known):
            raise argparse.ArgumentTypeError(f"expected some of {','.join(known)}; found '{text}'")
        return names

    return names_in


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive whole number; found '{text}'")
    return int(text)


def parser_for(
    name: str, about: str | None, flows: Iterable[str], peers: list[str], rounds: int
) -> argparse.ArgumentParser:
    """With the options that both comparisons have."""
    parser = argparse.ArgumentParser(f"tests/bench/run {name}", description=about)
    add = parser.add_argument
    add("flows", nargs="*", type=flow_named, help=f"{FORM}; default: {' '.join(flows)}")
    add("--peers", type=some_of(peers), default=peers, help=f"default: {','.join(peers)}")
    add("--weights", type=some_of(KINDS), default=KINDS, help=f"default: {','.join(KINDS)}")
    add("--rounds", type=positive, default=rounds, help=f"default: {rounds}")
    return parser
