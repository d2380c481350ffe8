"""A series of levels on a regular grid."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.series.decibels import Floats, energy_mean, over_segments, segment_energy_mean


@dataclass(frozen=True, eq=False)
class Series:
    """Level `i` covers `step` seconds from `start + i * step` (UTC). NaN is missing.

    `coverage` is the measured share of each interval; None means all of every interval that has a level.
    """

    start: int
    step: int
    zone: str
    leq_db: Floats
    lmax_db: Floats | None = None
    coverage: Floats | None = None

    def __len__(self) -> int:
        return len(self.leq_db)

    @property
    def end(self) -> int:
        """The first instant after the series."""
        return self.start + len(self) * self.step

    @property
    def instants(self) -> NDArray[np.int64]:
        """When each interval starts."""
        return np.arange(self.start, self.end, self.step, dtype=np.int64)

    @property
    def measured_s(self) -> Floats:
        """The seconds that each level rests on: its weight in an average."""
        return np.where(np.isnan(self.leq_db), 0.0, self.step * (1.0 if self.coverage is None else self.coverage))

    @property
    def incomplete(self) -> NDArray[np.bool_]:
        """True for each interval that was not measured throughout."""
        missing = np.isnan(self.leq_db)
        return missing if self.coverage is None else missing | (self.coverage < 1)

    def places(self, instants: NDArray[np.int64]) -> NDArray[np.int64]:
        """The index of the first interval that starts at or after each instant, from 0 to the series' length."""
        return np.clip(-((self.start - instants) // self.step), 0, len(self))

    def means(self, edges: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """The Leq and measured seconds of the intervals that start between each two of these rising instants."""
        leq_db, intervals = segment_energy_mean(self.leq_db, self.places(edges), self.coverage)
        return leq_db, intervals * self.step

    def maxima(self, edges: NDArray[np.int64]) -> Floats:
        """The Lmax between each two of these rising instants; NaN where none was logged."""
        if self.lmax_db is None:
            return np.full(len(edges) - 1, np.nan)
        return over_segments(np.fmax, self.lmax_db, self.places(edges), np.nan)

    def lasting(self, edges: NDArray[np.int64]) -> Floats:
        """The seconds that `means` would find between these instants if no level were missing, in reach or not."""
        return np.diff(-((self.start - edges) // self.step)) * float(self.step)

    def between(self, start: int, end: int) -> "Series":
        """The intervals that start in `[start, end)`, missing where the series does not reach."""
        first = -((self.start - start) // self.step)
        size = max(0, -((self.start - end) // self.step) - first)
        low, high = max(first, 0), min(first + size, len(self))

        def cut(values: Floats, fill: float) -> Floats:
            if high - low == size:
                return values[low:high]
            window = np.full(size, fill)
            if low < high:
                window[low - first : high - first] = values[low:high]
            return window

        return Series(
            self.start + first * self.step,
            self.step,
            self.zone,
            cut(self.leq_db, np.nan),
            None if self.lmax_db is None else cut(self.lmax_db, np.nan),
            None if self.coverage is None else cut(self.coverage, 0.0),
        )

    def without(self, mask: NDArray[np.bool_]) -> "Series":
        """The same series with the marked intervals missing."""
        if not mask.any():
            return self
        lmax_db = None if self.lmax_db is None else np.where(mask, np.nan, self.lmax_db)
        return replace(self, leq_db=np.where(mask, np.nan, self.leq_db), lmax_db=lmax_db)

    def coarsened(self, step: int, origin: int = 0) -> "Series":
        """Energy means over `step` seconds, on the grid through `origin`. Finer levels are never made up."""
        if step == self.step:
            return self
        if step % self.step:
            raise InputError(f"levels every {self.step} s cannot give a step of {step} s; ask for a multiple", "step")
        start = self.start - (self.start - origin) % step
        intervals = (self.end - self.step - start) // step + 1 if len(self) else 0
        whole = self.between(start, start + intervals * step)
        shape = (-1, step // self.step)
        seconds = whole.measured_s.reshape(shape)
        return Series(
            start,
            step,
            self.zone,
            energy_mean(whole.leq_db.reshape(shape), seconds, axis=1),
            None if whole.lmax_db is None else np.fmax.reduce(whole.lmax_db.reshape(shape), axis=1),
            seconds.sum(axis=1) / step,
        )
