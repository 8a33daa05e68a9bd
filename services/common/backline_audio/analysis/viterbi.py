"""Picks one state for each step in time, where changing state has a price."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def best_path(scores: Iterable[NDArray[np.floating]], change_costs: Iterable[float]) -> list[int]:
    """Viterbi's search. Each step scores the same states."""
    totals, origins = np.zeros(1), []
    for row, cost in zip(scores, change_costs, strict=False):
        leader = totals.argmax()
        changed = totals[leader] - cost
        origins.append((int(leader), (totals >= changed).tobytes()))
        totals = np.maximum(totals, changed) + row
    path = [int(totals.argmax())]
    for leader_before, stayed in origins[:0:-1]:
        path.append(path[-1] if stayed[path[-1]] else leader_before)
    return path[::-1]
