"""The noise paper's experiments on one site."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.search import GaSetting, PaperSchedule, block_areas, paper_schedule
from noisenap_analysis.search.paper import FINAL_GENERATIONS, FINAL_SETTING
from noisenap_analysis.search.workers import run_jobs
from noisenap_analysis.series import DAY_TYPES, Calendar, Series, daily_curves, energy_mean
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.studies.calibration import GENERATIONS, SETTINGS, Calibration, calibration

TRAINING_DAYS = 64
UNSEEN_DAYS = 56


@dataclass(frozen=True, eq=False)
class Instance:
    """Complete days in order: first those to train on, then those marked `unseen`."""

    dates: NDArray[np.datetime64]
    block_minutes: int
    areas: Floats
    hourly_areas: Floats
    leq_db: Floats
    day_types: NDArray[np.int64]
    unseen: NDArray[np.bool_]


@dataclass(frozen=True)
class Outcome:
    """One line of the paper's table."""

    fitness: float | None
    blocks: list[int]
    training_accuracy: float
    unseen_accuracy: float | None


@dataclass(frozen=True)
class NoiseStudy:
    """`best`, `median` and `worst` are runs, by fitness. `times_chosen` is the histogram over blocks."""

    first_day: date
    training_days: int
    unseen_days: int
    block_minutes: int
    calibration: Calibration | None
    setting: GaSetting
    runs: int
    mean_fitness: float
    fitness_deviation: float
    mean_unseen_accuracy: float | None
    best: Outcome
    median: Outcome
    worst: Outcome
    all_blocks: Outcome
    times_chosen: list[int]
    mean_history: list[float]
    day_type_curves_db: dict[str, list[float]]


def instance(
    series: Series,
    calendar: Calendar,
    first: date | None = None,
    days: int = TRAINING_DAYS,
    block_minutes: int | None = None,
) -> Instance:
    """The first `days` complete days from `first`, and up to 56 more. Blocks are 30 minutes or the series' step."""
    block_minutes = block_minutes or max(30, series.step // 60)
    dates, areas = block_areas(series, block_minutes)
    hourly_areas = block_areas(series, 60)[1]
    usable = ~np.isnan(np.hstack([areas, hourly_areas])).any(axis=1) & (dates >= np.datetime64(first or date.min))
    rows = np.flatnonzero(usable)[: days + UNSEEN_DAYS]
    if len(rows) < days:
        since = f" from {first}" if first else ""
        raise InputError(f"the study needs {days} complete days{since} and there are {len(rows)}; lower --days", "days")
    leq_db = daily_curves(series, block_minutes).leq_db[rows]
    unseen = np.arange(len(rows)) >= days
    return Instance(
        dates[rows], block_minutes, areas[rows], hourly_areas[rows], leq_db, calendar.types(dates[rows]), unseen
    )


def noise_study(
    site: Instance,
    runs: int = 100,
    calibration_runs: int = 30,
    seed: int = 0,
    workers: int = -1,
    cluster: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> NoiseStudy:
    """Calibrate on hourly blocks, then repeat the chosen setting. With 0 `calibration_runs`, the paper's is used."""
    if calibration_runs in (1, 2):
        raise InputError("the statistical tests need at least 3 calibration runs; 0 skips them", "calibration_runs")
    seeds = np.random.SeedSequence(seed).generate_state(runs + calibration_runs).tolist()
    # One short run here finds unusable data, and compiles once instead of in every worker.
    _run(site, FINAL_SETTING, seeds[0], generations=0)
    tuned = None
    if calibration_runs:
        progress(f"Calibrating: {len(SETTINGS)} settings x {calibration_runs} runs.")
        jobs = [(site, setting, seeds[runs:]) for setting in SETTINGS]
        tuned = calibration(np.array(run_jobs(_calibration_fitness, jobs, workers, cluster)))
    setting = tuned.chosen if tuned else FINAL_SETTING
    progress(f"Final study: {runs} runs of ({setting}).")
    results = run_jobs(_run, [(site, setting, run_seed) for run_seed in seeds[:runs]], workers, cluster)
    return _summary(site, tuned, setting, sorted(results, key=lambda result: result.search.cost))


def _run(site: Instance, setting: GaSetting, seed: int, generations: int = FINAL_GENERATIONS) -> PaperSchedule:
    return paper_schedule(
        site.areas, site.day_types, seed=seed, unseen=site.unseen, setting=setting, generations=generations
    )


def _calibration_fitness(site: Instance, setting: GaSetting, seeds: list[int]) -> list[float]:
    areas, day_types, unseen = site.hourly_areas, site.day_types, site.unseen
    return [
        paper_schedule(areas, day_types, seed=seed, unseen=unseen, setting=setting, generations=GENERATIONS).search.cost
        for seed in seeds
    ]


def _summary(site: Instance, tuned: Calibration | None, setting: GaSetting, ordered: list[PaperSchedule]) -> NoiseStudy:
    outcomes = [Outcome(run.search.cost, run.blocks, run.training_accuracy, run.unseen_accuracy) for run in ordered]
    fitness = [run.search.cost for run in ordered]
    unseen = [run.unseen_accuracy for run in ordered if run.unseen_accuracy is not None]
    whole = sorted(ordered, key=lambda run: run.all_blocks_training_accuracy)[len(ordered) // 2]
    every_block = list(range(site.areas.shape[1]))
    return NoiseStudy(
        first_day=site.dates[0].item(),
        training_days=int((~site.unseen).sum()),
        unseen_days=int(site.unseen.sum()),
        block_minutes=site.block_minutes,
        calibration=tuned,
        setting=setting,
        runs=len(ordered),
        mean_fitness=float(np.mean(fitness)),
        fitness_deviation=float(np.std(fitness)),
        mean_unseen_accuracy=float(np.mean(unseen)) if unseen else None,
        best=outcomes[0],
        median=outcomes[len(outcomes) // 2],
        worst=outcomes[-1],
        all_blocks=Outcome(None, every_block, whole.all_blocks_training_accuracy, whole.all_blocks_unseen_accuracy),
        times_chosen=np.sum([run.search.mask for run in ordered], axis=0).tolist(),
        mean_history=np.mean([run.search.history for run in ordered], axis=0).tolist(),
        day_type_curves_db={
            name: energy_mean(site.leq_db[~site.unseen & (site.day_types == code)], axis=0).tolist()
            for code, name in enumerate(DAY_TYPES)
        },
    )
