"""Spans in which a broken microphone repeats one level."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.series.grid import Series

# A quiet night can sit on a meter's floor until morning, so only a longer run counts as stuck.
STUCK_AFTER_S = 12 * 3600


def stuck_mask(series: Series) -> NDArray[np.bool_]:
    """True where the level has not changed at all for over twelve measured hours. Gaps do not end a run."""
    present = np.flatnonzero(~np.isnan(series.leq_db))
    run_starts = np.flatnonzero(np.diff(series.leq_db[present], prepend=np.inf))
    lengths = np.diff(run_starts, append=len(present))
    mask = np.zeros(len(series), dtype=np.bool_)
    stuck = lengths * series.step > STUCK_AFTER_S
    if stuck.any():
        mask[present] = np.repeat(stuck, lengths)
    return mask


def without_stuck(series: Series) -> Series:
    """The series with its stuck spans missing."""
    return series.without(stuck_mask(series))
