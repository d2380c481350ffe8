"""A series cut into local days and wall-time blocks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.series.decibels import Floats, grouped_energy_mean
from noisenap_analysis.series.grid import Series
from noisenap_analysis.series.localtime import DAY_S, day_start, local_date, wall_blocks


@dataclass(frozen=True, eq=False)
class DailyCurves:
    """One row for each local date and one column for each block from local midnight.

    `duration_s` is how long the block really lasted: 0 where a clock change skipped it, and double where one
    repeated it. `measured_s` is the part of that with a level.
    """

    dates: NDArray[np.datetime64]
    block_minutes: int
    leq_db: Floats
    measured_s: Floats
    duration_s: Floats

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def coverage(self) -> Floats:
        """The measured share of each block. A skipped block lacks nothing, so it counts as covered."""
        return np.divide(self.measured_s, self.duration_s, out=np.ones_like(self.measured_s), where=self.duration_s > 0)

    def take(self, days: NDArray[np.bool_] | NDArray[np.int64] | slice) -> "DailyCurves":
        """Only the given days."""
        return DailyCurves(
            self.dates[days], self.block_minutes, self.leq_db[days], self.measured_s[days], self.duration_s[days]
        )


def daily_curves(series: Series, block_minutes: int) -> DailyCurves:
    """Each block's Leq on every local date from the series' first to its last."""
    block_s = block_minutes * 60
    if block_s <= 0 or DAY_S % block_s:
        raise InputError(f"blocks of {block_minutes} minutes do not divide a day; use 15, 30 or 60", "block_minutes")
    if block_s % series.step:
        raise InputError(
            f"levels every {series.step} s cannot fill blocks of {block_minutes} minutes; use a multiple of the step",
            "block_minutes",
        )
    first = np.datetime64(local_date(series.start, series.zone))
    last = np.datetime64(local_date(series.end - series.step, series.zone)) if len(series) else first - 1
    dates = np.arange(first, last + 1)
    start, end = (day_start(day.item(), series.zone) for day in (first, last + 1))
    edges, walls = wall_blocks(start, end, series.zone, block_s)
    shape = (len(dates), DAY_S // block_s)
    cells = (walls - first.astype(np.int64) * DAY_S) // block_s
    piece_db, piece_s = series.means(edges)
    leq_db, measured_s = grouped_energy_mean(piece_db, cells, shape[0] * shape[1], piece_s)
    duration_s = np.bincount(cells, series.lasting(edges), leq_db.size).astype(np.float64)
    return DailyCurves(dates, block_minutes, *(values.reshape(shape) for values in (leq_db, measured_s, duration_s)))
