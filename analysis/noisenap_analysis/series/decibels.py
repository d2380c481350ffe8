"""Decibel arithmetic. Every average of levels on the host goes through here; NaN means missing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Failing meters report 0 dB, -256 dB or hundreds of dB; no working outdoor meter leaves this range.
MIN_DB = 10.0
MAX_DB = 150.0

_NEPERS_PER_DB = np.log(10.0) / 10.0


def is_plausible(levels_db: ArrayLike) -> NDArray[np.bool_]:
    """True where a working meter could have read the level."""
    levels = np.asarray(levels_db)
    return (levels >= MIN_DB) & (levels <= MAX_DB)


def to_energy(levels_db: ArrayLike) -> Floats:
    """Mean-square pressure relative to the reference."""
    return np.exp(np.asarray(levels_db, dtype=np.float64) * _NEPERS_PER_DB)


def to_db(energy: ArrayLike) -> Floats:
    """The level of an energy. No energy means that nothing was measured, so it gives NaN."""
    energy = np.asarray(energy, dtype=np.float64)
    return np.log(np.where(energy > 0, energy, np.nan)) / _NEPERS_PER_DB


def energy_mean(levels_db: ArrayLike, weights: ArrayLike = 1.0, axis: int | None = None) -> Floats:
    """The equivalent level, weighted by duration. Missing levels count for nothing; all missing gives NaN."""
    energy, weight = _weighted(levels_db, weights)
    return _mean_db(energy.sum(axis=axis), weight.sum(axis=axis))


def grouped_energy_mean(
    levels_db: ArrayLike, groups: NDArray[np.integer], n_groups: int, weights: ArrayLike = 1.0
) -> tuple[Floats, Floats]:
    """Each group's equivalent level, and the weight of the levels that it rests on."""
    energy, weight = _weighted(levels_db, weights)
    measured = np.bincount(groups, weight, n_groups).astype(np.float64)
    return _mean_db(np.bincount(groups, energy, n_groups), measured), measured


def segment_energy_mean(
    levels_db: Floats, edges: NDArray[np.integer], weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Like `grouped_energy_mean` for the slices between rising `edges`, which is several times faster."""
    if weights is not None:
        weights = weights[~np.isnan(levels_db)]
    levels_db, edges = without_missing(levels_db, edges)
    energy = levels_db * _NEPERS_PER_DB
    np.exp(energy, out=energy)
    if weights is None:
        measured = np.diff(edges).astype(np.float64)
    else:
        energy *= weights
        measured = over_segments(np.add, weights, edges, 0.0)
    return _mean_db(over_segments(np.add, energy, edges, 0.0), measured), measured


def without_missing(levels_db: Floats, edges: NDArray[np.integer]) -> tuple[Floats, NDArray[np.integer]]:
    """The levels that are there, few for a sleeping sensor, and the places among them of the same rising `edges`."""
    missing = np.isnan(levels_db)
    if not missing.any():
        return levels_db, edges
    present = np.flatnonzero(~missing)
    return levels_db[present], np.searchsorted(present, edges)


def over_segments(operation: np.ufunc, values: NDArray[Any], edges: NDArray[np.integer], empty: float) -> Floats:
    """`operation` folded over each slice between rising `edges`; `empty` for a slice of nothing."""
    result = np.full(len(edges) - 1, empty)
    filled = edges[1:] > edges[:-1]
    if filled.any():
        result[filled] = operation.reduceat(values[: edges[-1]], edges[:-1][filled], dtype=np.float64)
    return result


def _weighted(levels_db: ArrayLike, weights: ArrayLike) -> tuple[Floats, Floats]:
    energy = to_energy(levels_db)
    missing = np.isnan(energy)
    weight = np.where(missing, 0.0, np.asarray(weights, dtype=np.float64))
    return np.where(missing, 0.0, energy) * weight, weight


def _mean_db(energy: ArrayLike, weight: Floats) -> Floats:
    return to_db(np.asarray(energy) / np.where(weight > 0, weight, np.nan))
