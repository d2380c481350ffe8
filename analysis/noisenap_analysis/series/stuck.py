"""Spans in which a broken microphone repeats one level."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.series.grid import Series

# A quiet night can sit on a meter's floor until morning, and a test tone can fill Italy's day period of 14 hours,
# so only a longer run counts as stuck.
STUCK_AFTER_S = 15 * 3600


def stuck_mask(series: Series) -> NDArray[np.bool_]:
    """True where the level has not changed at all for over fifteen measured hours. Gaps do not end a run."""
    present = ~np.isnan(series.leq_db)
    levels = series.leq_db if present.all() else series.leq_db[present]
    firsts, ends = runs(levels[1:] == levels[:-1])
    stuck = (ends + 1 - firsts) * series.step > STUCK_AFTER_S
    mask = np.zeros(len(series), dtype=np.bool_)
    if stuck.any():
        places = np.flatnonzero(present)
        for first, end in zip(firsts[stuck], ends[stuck], strict=True):
            mask[places[first : end + 1]] = True
    return mask


def runs(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each run of True starts, and the first place after it."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def without_stuck(series: Series) -> Series:
    """The series with its stuck spans missing."""
    return series.without(stuck_mask(series))
