"""The selector paper's experiment: six methods, under both thresholds and every training share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import read_table
from noisenap_analysis.search import METHODS
from noisenap_analysis.search.workers import run_jobs
from noisenap_analysis.selectors.columns import Labelled, labelled
from noisenap_analysis.selectors.filter import REJECTING, SELECTING
from noisenap_analysis.selectors.holdout import TRAINING_SHARE, Holdout
from noisenap_analysis.series.decibels import Floats

STEPS = tuple(tenths / 10 for tenths in range(1, 10))
SWEEPS = ("selecting", "rejecting", "training_share")


@dataclass(frozen=True)
class Point:
    """The filter's thresholds and the share of rows to train on."""

    selecting: float = SELECTING
    rejecting: float = REJECTING
    training_share: float = TRAINING_SHARE


@dataclass(frozen=True)
class Result:
    """Means over repeats: held-out errors, and the share of columns kept."""

    error_before: float
    error_after: float
    kept: float


@dataclass(frozen=True)
class MethodResults:
    """One method on one table: the filter at the default point and along each sweep, and 5-NN as the objective."""

    filter: Result
    sweeps: dict[str, list[Result]]
    neighbours: Result


_SWEPT = {sweep: [Point(**{sweep: step}) for step in STEPS] for sweep in SWEEPS}
_POINTS = list(dict.fromkeys(point for points in _SWEPT.values() for point in points))


def read_tables(paths: Iterable[Path]) -> dict[str, Labelled]:
    """Each file, and each table in a folder, by its name. The class is the last column."""
    tables = {}
    for path in paths:
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix.lower() in (".csv", ".tsv", ".xlsx"))
        if not files:
            raise InputError(f"{path} holds no CSV, TSV or xlsx file", "paths")
        for file in files:
            if file.stem in tables:
                raise InputError(f'two tables are called "{file.stem}"; rename one', "paths")
            table = read_table(file)
            tables[file.stem] = labelled(table, len(table.headings) - 1)
    return tables


def selector_study(
    tables: Mapping[str, Labelled], repeats: int = 10, seed: int = 0, workers: int = -1, cluster: str | None = None
) -> dict[str, dict[str, MethodResults]]:
    """Results by table and method. Within a repeat, all methods and thresholds meet the same split."""
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    jobs = [(table, repeat_seed) for table in tables.values() for repeat_seed in seeds]
    figures = np.array(run_jobs(_repeat, jobs, workers, cluster))
    means = figures.reshape(len(tables), repeats, *figures.shape[1:]).mean(axis=1)
    return {
        name: dict(zip(METHODS, map(_results, table), strict=True)) for name, table in zip(tables, means, strict=True)
    }


def _repeat(table: Labelled, seed: int) -> Floats:
    """Methods x (each point, then 5-NN) x the fields of Result."""
    holdouts = {share: Holdout(table, seed, share) for share in STEPS}
    before = {share: holdout.error() for share, holdout in holdouts.items()}
    figures = []
    for method in METHODS:
        choices = [
            (point.training_share, holdouts[point.training_share].by_filter(method, point.selecting, point.rejecting))
            for point in _POINTS
        ]
        choices.append((TRAINING_SHARE, holdouts[TRAINING_SHARE].by_neighbours(method)))
        figures.append([(before[share], holdouts[share].error(mask), mask.mean()) for share, mask in choices])
    return np.array(figures)


def _results(means: Floats) -> MethodResults:
    *filtered, neighbours = (Result(*row) for row in means.tolist())
    at = dict(zip(_POINTS, filtered, strict=True))
    return MethodResults(at[Point()], {sweep: [at[point] for point in _SWEPT[sweep]] for sweep in SWEEPS}, neighbours)
