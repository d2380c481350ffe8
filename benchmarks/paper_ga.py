"""One run of the noise paper's final study, beside plain DEAP with scikit-learn's KMeans.

64 days of a Barcelona site. Its hourly levels are split into 48 blocks with seeded, simulated variation.
"""

import argparse
import random
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config
from scipy.stats import sem

from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.search import Masks, paper_schedule
from noisenap_analysis.series import Calendar
from noisenap_analysis.studies.noise import instance

SITE = Path(__file__).parents[2] / "shared/data/noise/barcelona__728-general-mitre.csv"
OUR_SEEDS = 100


def fitness(areas: Any, day_types: Any, mask: Masks, starts: int, seed: int) -> float:
    """The paper's fitness by scikit-learn."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans

    if not mask.any():
        return 1.0
    clusters = KMeans(3, n_init=starts, random_state=seed).fit_predict(areas[:, mask])  # pyright: ignore
    counts = np.bincount(clusters * 3 + day_types, minlength=9).reshape(3, 3)
    return float(1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / len(areas) + 1e-6 * mask.sum())


def plain_deap(areas: Any, day_types: Any, seed: int) -> tuple[Masks, float]:
    """The textbook way: eaSimple, and a KMeans fit for each changed individual."""
    from deap import algorithms, base, tools

    class Fitness(base.Fitness):
        weights = (-1.0,)  # pyright: ignore

    class Individual(list[int]):
        def __init__(self) -> None:
            super().__init__(random.randint(0, 1) for _ in range(48))
            self.fitness = Fitness()

    random.seed(seed)
    toolbox, best = base.Toolbox(), tools.HallOfFame(1)
    toolbox.register("evaluate", lambda bits: (fitness(areas, day_types, np.array(bits, dtype=bool), 10, seed),))
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=10 / 48)
    algorithms.eaSimple([Individual() for _ in range(50)], toolbox, 0.6, 10 / 48, 200, halloffame=best, verbose=False)
    return np.array(best[0], dtype=bool), best[0].fitness.values[0]


def noisenap(areas: Any, day_types: Any, seed: int) -> tuple[Masks, float]:
    """The same run here."""
    found = paper_schedule(areas, day_types, seed=seed, unseen=np.zeros(len(areas), dtype=bool)).search
    return found.mask, found.cost


def measure(run: Callable[..., tuple[Masks, float]], areas: Any, day_types: Any, seeds: int) -> Any:
    """Seeds x (CPU seconds, the run's own fitness, its fitness by one common judge, blocks), on a thread each."""
    with parallel_config("loky", inner_max_num_threads=1):
        return np.array(Parallel(-1)(delayed(_one)(run, areas, day_types, seed) for seed in range(seeds)))


def _one(run: Callable[..., tuple[Masks, float]], areas: Any, day_types: Any, seed: int) -> tuple[float, ...]:
    noisenap(areas, day_types, seed)  # so that neither side pays for loading code
    fitness(areas, day_types, np.ones(48, dtype=bool), 1, 0)
    started = time.process_time()
    mask, cost = run(areas, day_types, seed)
    return time.process_time() - started, cost, fitness(areas, day_types, mask, 100, 999), mask.sum()


def main() -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=16, help="runs of plain DEAP, each near a minute")
    seeds = parser.parse_args().seeds
    if not SITE.exists():
        print(f"Skipped: {SITE} is not here.")
        return
    site = instance(read_levels(SITE, ReadOptions("Europe/Madrid")).series, Calendar("ES-CT"), date(2018, 2, 22))
    halves = np.random.default_rng(0).normal(0, 0.35, (64, 24, 1)) * [1, -1]
    areas, day_types = (site.areas[:64, :, None] / 2 + halves).reshape(64, 48), site.day_types[:64]
    ours, plain = measure(noisenap, areas, day_types, OUR_SEEDS), measure(plain_deap, areas, day_types, seeds)
    print("Fitness is a cost, as a mean with its standard error. One wrong day adds 0.0156.\n")
    print("| | Seeds | CPU s a run | Own fitness | Rescored, 100 starts | Blocks | Speed |")
    print("|---|---|---|---|---|---|---|")
    for name, rows in (("DEAP and scikit-learn", plain), ("noisenap", ours)):
        seconds, own, judged, blocks = rows.T
        scores = " | ".join(f"{values.mean():.4f} ± {sem(values):.4f}" for values in (own, judged))
        speed = plain[:, 0].mean() / seconds.mean()
        print(f"| {name} | {len(rows)} | {seconds.mean():.2f} | {scores} | {blocks.mean():.1f} | {speed:.0f}x |")


if __name__ == "__main__":
    main()
