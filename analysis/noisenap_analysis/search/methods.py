"""Running a search by its method's name."""

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.search.clustering import feature_clustering
from noisenap_analysis.search.genetic import GaSetting, genetic, paper_genetic
from noisenap_analysis.search.hill import hill_climbing
from noisenap_analysis.search.space import Space
from noisenap_analysis.search.swarms import bee_colony, big_bang_big_crunch, particle_swarm
from noisenap_analysis.search.trials import Score, SearchResult, Trials
from noisenap_analysis.series.decibels import Floats

_SEARCHES = {
    "ga": genetic,
    "pso": particle_swarm,
    "abc": bee_colony,
    "bbbc": big_bang_big_crunch,
    "hill": hill_climbing,
}
METHODS = (*_SEARCHES, "cluster")


def search(
    score: Score,
    space: Space,
    method: str = "ga",
    seed: int = 0,
    population: int = 50,
    generations: int = 50,
    features: Floats | None = None,
    setting: GaSetting | None = None,
) -> SearchResult:
    """The cheapest subset found in at most `population * (generations + 1)` evaluations.

    `score` gets a round's unseen subsets at once, one to a row, all within `space`, and returns their costs.
    Only "cluster" needs `features` (rows x features); it ignores the budget, and makes up to three a feature.
    With a `setting`, "ga" is the noise paper's GA.
    """
    if method not in METHODS:
        raise InputError(f'"{method}" is not a search method; use {", ".join(METHODS)}', "method")
    if population < 2:
        raise InputError(f"a population of {population} is too small; use at least 2", "population")
    if generations < 0:
        raise InputError(f"{generations} is not a number of generations; use 0 or more", "generations")
    trials = Trials(score, space, seed)
    if trials.most == 0 or trials.width == 1:
        trials.costs(np.arange(trials.width) < np.arange(trials.fewest, trials.most + 1)[:, None])
    elif method == "cluster":
        if features is None or features.shape[1:] != (space.n_features,):
            raise InputError(f"clustering needs the features' values, as rows x {space.n_features}", "features")
        feature_clustering(trials, features)
    elif method == "ga" and setting:
        paper_genetic(trials, population, generations, setting)
    else:
        _SEARCHES[method](trials, population, generations)
    return trials.result()
