"""The noise paper's features: the area under a day's curve in each block."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.series import Series, daily_curves, local_seconds, without_stuck
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.localtime import DAY_S


def block_areas(series: Series, block_minutes: int) -> tuple[NDArray[np.datetime64], Floats]:
    """The dates of `daily_curves`, and for each the trapezoid area of every block in dB x hours; NaN without a level.

    Only readings inside a block count, since a sleeping sensor has no others. Their mean height is stretched over
    the block's nominal length, so that a gap or a clock change does not look like quiet or noise.
    """
    series = without_stuck(series)
    curves = daily_curves(series, block_minutes)
    heights_db = curves.leq_db.flatten()
    present = ~np.isnan(series.leq_db)
    if present.any():
        instants, levels_db = series.instants[present], series.leq_db[present]
        midnight = curves.dates[0].astype(np.int64) * DAY_S
        cells = (local_seconds(instants, series.zone) - midnight) // (block_minutes * 60)
        widths_s = np.diff(instants) * (np.diff(cells) == 0)
        spans_s = np.bincount(cells[1:], widths_s, heights_db.size)
        trapezoids = np.bincount(cells[1:], widths_s * (levels_db[1:] + levels_db[:-1]) / 2, heights_db.size)
        np.divide(trapezoids, spans_s, out=heights_db, where=spans_s > 0)
    return curves.dates, heights_db.reshape(curves.leq_db.shape) * block_minutes / 60
