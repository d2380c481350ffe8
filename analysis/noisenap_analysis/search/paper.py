"""The noise paper's schedule: the fewest blocks on which K-Means best tells the types of day apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.search.genetic import GaSetting
from noisenap_analysis.search.methods import search
from noisenap_analysis.search.space import Space
from noisenap_analysis.search.trials import SearchResult
from noisenap_analysis.series import DAY_TYPES
from noisenap_analysis.series.decibels import Floats

POPULATION = 50
FINAL_GENERATIONS = 200
FINAL_SETTING = GaSetting()


@dataclass(frozen=True, eq=False)
class PaperSchedule:
    """The chosen blocks and their accuracy, beside that of all blocks. Unseen figures are None without such days."""

    search: SearchResult
    training_accuracy: float
    unseen_accuracy: float | None
    all_blocks_training_accuracy: float
    all_blocks_unseen_accuracy: float | None

    @property
    def blocks(self) -> list[int]:
        """Indexes from local midnight."""
        return np.flatnonzero(self.search.mask).tolist()


def paper_schedule(
    areas: Floats,
    day_types: NDArray[np.int64],
    space: Space | None = None,
    method: str = "ga",
    seed: int = 0,
    *,
    unseen: NDArray[np.bool_] | None = None,
    setting: GaSetting = FINAL_SETTING,
    generations: int = FINAL_GENERATIONS,
) -> PaperSchedule:
    """Search on `block_areas`, leaving out days that lack a block.

    The days marked `unseen`, by default the last quarter, take no part in the search or the clustering.
    """
    from noisenap_analysis.search.kmeans import KMeansAccuracy

    complete = ~np.isnan(areas).any(axis=1)
    held_out = complete & (np.cumsum(complete) > 0.75 * complete.sum() if unseen is None else unseen)
    training = complete & ~held_out
    for code, name in enumerate(DAY_TYPES):
        if code not in day_types[training]:
            raise InputError(f'none of the {training.sum()} complete training days is of type "{name}"; add more days')
    if not np.ptp(areas[training], axis=0).any():
        raise InputError("every day has the same levels, so no block tells them apart; check the meter")

    objective = KMeansAccuracy(areas[training], day_types[training], seed)
    space = space or Space(areas.shape[1])
    result = search(objective, space, method, seed, POPULATION, generations, areas[training], setting)

    def accuracies(mask: NDArray[np.bool_]) -> tuple[float, float | None]:
        right = objective.predict(mask, areas[held_out]) == day_types[held_out] if held_out.any() else None
        return float(objective.accuracy(mask[None])[0]), None if right is None else float(right.mean())

    return PaperSchedule(result, *accuracies(result.mask), *accuracies(np.ones_like(result.mask)))
