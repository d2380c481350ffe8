"""Hill climbing."""

import numpy as np

from noisenap_analysis.search.trials import Trials, ranked

_PATIENCE = 5


def hill_climbing(trials: Trials, population: int, generations: int) -> None:
    """Move to the best of `population` neighbours; on a summit, start again from the best of as many random subsets."""
    here, cost, stalled = np.zeros(trials.width, dtype=np.bool_), np.inf, _PATIENCE
    for _ in trials.rounds(generations + 1):
        if stalled >= _PATIENCE:
            bits, cost, stalled = trials.novel(trials.random(population)), np.inf, 0
        else:
            bits = trials.novel(trials.stepped(np.tile(here, (population, 1))))
        costs = trials.costs(bits)
        best = ranked(bits, costs)[0]
        stalled = 0 if costs[best] < cost else stalled + 1
        if costs[best] <= cost:
            here, cost = bits[best], costs[best]
