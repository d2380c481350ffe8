"""Spans in which a broken microphone stays on one level."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.grid import Series

# A quiet night can sit on a meter's floor until morning, and a test tone can fill Italy's day period of 14 hours,
# so only a longer run counts as stuck.
STUCK_AFTER_S = 15 * 3600
# A meter that hears nothing reads its own electrical noise, which is low and drifts with the temperature.
SELF_NOISE_BELOW_DB = 35.0
SELF_NOISE_DRIFT_DB = 1.5


def stuck_mask(series: Series) -> NDArray[np.bool_]:
    """True where, for over fifteen measured hours, the level did not change at all, or stayed low and hardly did.

    Gaps do not end a run.
    """
    present = ~np.isnan(series.leq_db)
    levels = series.leq_db if present.all() else series.leq_db[present]
    window = STUCK_AFTER_S // series.step + 1
    stuck = np.zeros(len(levels), dtype=np.bool_)
    for first, end in _long_runs(levels[1:] == levels[:-1], window - 1):
        stuck[first : end + 1] = True
    for first, end in _long_runs(levels < SELF_NOISE_BELOW_DB, window):
        for since, until in _long_runs(_ranges(levels[first:end], window) <= SELF_NOISE_DRIFT_DB + 1e-6, 1):
            stuck[first + since : first + until + window - 1] = True
    mask = np.zeros(len(series), dtype=np.bool_)
    if stuck.any():
        mask[present] = stuck
    return mask


def without_stuck(series: Series) -> Series:
    """The series with its stuck spans missing."""
    return series.without(stuck_mask(series))


def stuck_spans(series: Series) -> list[tuple[int, int]]:
    """The same as `[start, end)` in UTC seconds."""
    mask = stuck_mask(series)
    if not mask.any():
        return []
    places = np.flatnonzero(~np.isnan(series.leq_db))
    firsts, ends = runs(mask[places])
    instants = series.start + np.column_stack([places[firsts], places[ends - 1] + 1]) * series.step
    return [(start, end) for start, end in instants.tolist()]


def runs(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of True starts, and the first place after it."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _long_runs(mask: NDArray[np.bool_], length: int) -> list[list[int]]:
    firsts, ends = runs(mask)
    long = ends - firsts >= length
    return np.column_stack([firsts[long], ends[long]]).tolist()


def _ranges(levels: Floats, window: int) -> Floats:
    high, low, reach = levels, levels, 1
    while reach < window:
        shift = min(reach, window - reach)
        high, low = np.maximum(high[shift:], high[:-shift]), np.minimum(low[shift:], low[:-shift])
        reach += shift
    return high - low
