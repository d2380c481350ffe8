"""The noise paper's calibration: which of 72 settings of the GA does best."""

from dataclasses import dataclass
from itertools import combinations, product
from statistics import median

import numpy as np
from scipy import stats

from noisenap_analysis.search import GaSetting
from noisenap_analysis.search.genetic import CROSSOVERS, MUTATIONS
from noisenap_analysis.series.decibels import Floats

SETTINGS = tuple(GaSetting(*row) for row in product(CROSSOVERS, (0.2, 0.4, 0.6, 0.8), MUTATIONS, (0.1, 1.0, 10.0)))
GENERATIONS = 100
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class RankedSetting:
    """Rank 1 is the best of a run. `shapiro_p` is None where every run had the same fitness."""

    setting: GaSetting
    mean_rank: float
    median_fitness: float
    shapiro_p: float | None


@dataclass(frozen=True)
class Calibration:
    """The settings from best to worst. `wilcoxon_p` compares the first with the second and third, then those two."""

    runs: int
    ranking: list[RankedSetting]
    not_normal: int
    friedman_p: float
    wilcoxon_p: list[float]
    chosen: GaSetting


def calibration(fitness: Floats) -> Calibration:
    """The three tests on settings x runs, paired by run. Of the best three ranks, the best median is chosen."""
    ranks = stats.rankdata(fitness, axis=0).mean(axis=1)
    order = ranks.argsort(kind="stable")
    ranking = [
        RankedSetting(SETTINGS[row], float(ranks[row]), median(fitness[row].tolist()), _shapiro_p(fitness[row]))
        for row in order
    ]
    return Calibration(
        runs=fitness.shape[1],
        ranking=ranking,
        not_normal=sum((ranked.shapiro_p or 0) < SIGNIFICANCE for ranked in ranking),
        friedman_p=float(stats.friedmanchisquare(*fitness).pvalue) if np.ptp(fitness, axis=0).any() else 1.0,
        wilcoxon_p=[_wilcoxon_p(*pair) for pair in combinations(fitness[order[:3]], 2)],
        chosen=min(ranking[:3], key=lambda ranked: ranked.median_fitness).setting,
    )


def _shapiro_p(values: Floats) -> float | None:
    return float(stats.shapiro(values).pvalue) if np.ptp(values) else None


def _wilcoxon_p(first: Floats, second: Floats) -> float:
    # Rounding keeps equal differences tied, which subtraction alone would not.
    differences = np.round(first - second, 12)
    return float(stats.wilcoxon(differences)[1]) if differences.any() else 1.0  # pyright: ignore[reportArgumentType]
