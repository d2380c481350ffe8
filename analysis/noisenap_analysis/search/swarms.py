"""Methods that move through the unit cube, where a coordinate above one half means that its feature is chosen."""

import numpy as np

from noisenap_analysis.search.space import Masks
from noisenap_analysis.search.trials import Trials, ranked
from noisenap_analysis.series.decibels import Floats

# Clerc's constriction values, the usual ones for a swarm that settles.
_INERTIA = 0.73
_PULL = 1.5

_BEE_COORDINATES = 0.1
_BEE_PATIENCE = 40


def particle_swarm(trials: Trials, population: int, generations: int) -> None:
    """Each particle is drawn to its own best place and to the best among its neighbours on a ring."""
    places, bits, costs = _visit(trials, _scattered(trials, population))
    best_places, best_bits, best_costs = places.copy(), bits.copy(), costs.copy()
    velocities = np.zeros_like(places)
    rings = (np.arange(population)[:, None] + np.arange(-3, 4)) % population
    for _ in trials.rounds(generations):
        rank = ranked(best_bits, best_costs).argsort()
        leaders = best_places[rings[np.arange(population), rank[rings].argmin(axis=1)]]
        own, social = _PULL * trials.rng.random((2, *places.shape))
        velocities = _INERTIA * velocities + own * (best_places - places) + social * (leaders - places)
        places, bits, costs = _visit(trials, places + velocities)
        better = costs <= best_costs
        best_places[better], best_bits[better], best_costs[better] = places[better], bits[better], costs[better]


def bee_colony(trials: Trials, population: int, generations: int) -> None:
    """Half the bees each work a source, half join the richer sources, and a scout replaces an exhausted one."""
    places, bits, costs = _visit(trials, _scattered(trials, population))
    n_sources = max(2, population // 2)
    kept = ranked(bits, costs)[:n_sources]
    places, bits, costs, failures = places[kept], bits[kept], costs[kept], np.zeros(n_sources)
    for _ in trials.rounds(generations):
        order = ranked(bits, costs)
        onlookers = trials.rng.choice(order, population - n_sources, p=_nectar(n_sources))
        sources = np.concatenate([np.arange(n_sources), onlookers])
        partners = (sources + trials.rng.integers(1, n_sources, population)) % n_sources
        shape = (population, trials.width)
        phi = trials.rng.uniform(-1, 1, shape) * (trials.rng.random(shape) < _BEE_COORDINATES)
        flights = places[sources] + phi * (places[sources] - places[partners])
        tired = order[1:][failures[order[1:]].argmax()]
        if failures[tired] > _BEE_PATIENCE:
            flights[tired], costs[tired] = _scattered(trials, 1)[0], np.inf
        for source, place, row, cost in zip(sources, *_visit(trials, flights), strict=True):
            failures[source] = 0 if cost < costs[source] else failures[source] + 1
            if cost <= costs[source]:
                places[source], bits[source], costs[source] = place, row, cost


def big_bang_big_crunch(trials: Trials, population: int, generations: int) -> None:
    """The points crunch to their centre of mass, and explode from it less far each time. The best survives."""
    places, bits, costs = _visit(trials, _scattered(trials, population))
    for generation in trials.rounds(generations):
        order = ranked(bits, costs)
        centre = _nectar(len(order)) @ places[order]
        bang = centre + trials.rng.normal(size=(population, trials.width)) / (generation + 2)
        best = places[order[0]], bits[order[0]], costs[order[0]]
        places, bits, costs = _visit(trials, bang)
        worst = costs.argmax()
        places[worst], bits[worst], costs[worst] = best


def _nectar(count: int) -> Floats:
    """Weights by rank. The published 1 / cost would depend on an objective's scale and sign."""
    weights = 1 / np.arange(1, count + 1) ** 1.5
    return weights / weights.sum()


def _scattered(trials: Trials, count: int) -> Floats:
    return (trials.random(count) + trials.rng.random((count, trials.width))) / 2


def _visit(trials: Trials, places: Floats) -> tuple[Floats, Masks, Floats]:
    """Score the places. One whose subset had to change, to be legal or new, is mirrored onto that subset."""
    bits = trials.novel(trials.legal(places > 0.5, places))
    return np.clip(np.where(bits == (places > 0.5), places, 1 - places), 0, 1), bits, trials.costs(bits)
