"""Moves the units of a masked network to places where an Autoregressive layer has their degree.

The degree of a unit is the first stage at which it can be computed. Ours take turns, as
layers/degrees.hpp says. Other libraries deal them differently, so a layer may get spare units.
"""

from collections.abc import Sequence

import numpy as np

from leftinv.arrays import Array
from leftinv.importer.steps import Dense, Indices, Network, Side, Skip, Step


class Levels:
    """The vectors between affine maps. Those that a skip adds together count as one."""

    def __init__(self, network: Network) -> None:
        self.maps: list[tuple[Dense, int, int]] = []  # each with the level it reads and gives
        self.sides: list[tuple[Side, int]] = []
        self.last = self._walk(network.steps, 0)

    def _walk(self, steps: Sequence[Step], level: int) -> int:
        for step in steps:
            if isinstance(step, Dense):
                self.maps.append((step, level, len(self.maps) + 1))
                level = len(self.maps)
            elif isinstance(step, Side):
                self.sides.append((step, level))
            elif isinstance(step, Skip):
                self._merge(self._walk(step.steps, level), level)
        return level

    def _merge(self, level: int, into: int) -> None:
        def merged(each: int) -> int:
            return into if each == level else each

        self.maps = [(dense, merged(a), merged(b)) for dense, a, b in self.maps]
        self.sides = [(side, merged(each)) for side, each in self.sides]

    def least_degrees(self, inputs: Indices, start: dict[int, Indices]) -> dict[int, Indices]:
        """Raises `start` until no unit reads one of a higher degree."""
        degrees = {0: inputs} | start
        rising = True
        while rising:
            rising = False
            for dense, reads, gives in self.maps:
                needed = np.where(dense.weight != 0, degrees[reads], 0).max(axis=1, initial=0)
                rising |= bool((needed > degrees[gives]).any())
                degrees[gives] = np.maximum(degrees[gives], needed)
        return degrees


def earliest_ranks(network: Network, features: int) -> Indices:
    """Ranks under which each output follows the features that it reads."""
    levels = Levels(network)
    zeros = {gives: np.zeros(len(dense.bias), np.int64) for dense, _, gives in levels.maps}
    ranks = np.zeros(features, np.int64)
    inputs = np.zeros(network.maps[0].weight.shape[1], np.int64)
    for _ in range(features):
        inputs[:features] = ranks + 1
        ranks = levels.least_degrees(inputs, zeros)[levels.last].reshape(-1, features).max(axis=0)
    return ranks


def arrange(network: Network, ranks: Indices) -> bool:
    """Changes the network. False if an output reads a feature that does not come before its own."""
    levels = Levels(network)
    context = network.maps[0].weight.shape[1] - len(ranks)
    inputs = np.concatenate([ranks + 1, np.zeros(context, np.int64)])
    outputs = np.resize(ranks, len(network.maps[-1].bias))
    lowest = 0 if context else 1
    turns = max(int(ranks.max()) + 1 - lowest, 1)
    widths = {gives: len(dense.bias) for dense, _, gives in levels.maps if gives != levels.last}

    ours = {level: lowest + np.arange(width) % turns for level, width in widths.items()}
    ours[levels.last] = outputs
    needed = levels.least_degrees(inputs, ours)
    if all((needed[level] == degrees).all() for level, degrees in ours.items()):
        return True

    least = {level: np.full(width, lowest) for level, width in widths.items()}
    needed = levels.least_degrees(inputs, least | {levels.last: outputs})
    if (needed[levels.last] > outputs).any():
        return False
    places = {level: places_for(needed[level] - lowest, turns) for level in widths}

    def moved(numbers: Array, level: int) -> Array:
        if level not in places:
            return numbers
        wider = np.zeros((max(places[level].max() + 1, len(numbers)), *numbers.shape[1:]))
        wider[places[level]] = numbers
        return wider

    for dense, reads, gives in levels.maps:
        dense.weight = moved(moved(dense.weight.T, reads).T, gives)
        dense.bias = moved(dense.bias, gives)
    for side, level in levels.sides:
        side.weight, side.bias = moved(side.weight, level), moved(side.bias, level)
    return True


def places_for(turn: Indices, turns: int) -> Indices:
    """Place p has the turn p % turns. A unit past the last turn has no reader, and goes there."""
    turn = np.minimum(turn, turns - 1)
    places = np.empty_like(turn)
    for each in range(turns):
        places[turn == each] = each + turns * np.arange((turn == each).sum())
    return places
