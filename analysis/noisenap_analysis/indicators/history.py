"""Leq at any step."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators.assessment import Assessment, listed, share
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.localtime import DAY_S, local_times, wall_blocks

_UNITS_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": DAY_S, "w": 7 * DAY_S}


@dataclass(frozen=True)
class Level:
    """One step's figures in dB(A), and the share of it that was measured."""

    start: datetime
    leq: float | None
    lmax: float | None
    coverage: float


@dataclass(frozen=True, eq=False)
class History:
    """The steps in which something was measured. `starts` are UTC seconds."""

    zone: str
    starts: NDArray[np.int64]
    leq_db: Floats
    lmax_db: Floats
    coverage: Floats

    def columns(self, limit: int | None = None) -> tuple[list[Any], ...]:
        """The fields of the first `limit` steps' `Level`, as they are shown."""
        part = slice(limit)
        starts = local_times(self.starts[part], self.zone)
        return starts, listed(self.leq_db[part]), listed(self.lmax_db[part]), listed(self.coverage[part], 4)

    def rows(self) -> list[Level]:
        """One object for each step."""
        return list(map(Level, *self.columns()))


def parse_step(text: str) -> int:
    """The seconds in a step such as `30s`, `15m`, `1h`, `1d` or `1w`."""
    # Not "M", which is a month to Grafana and pandas.
    match = re.fullmatch(r"([1-9][0-9]{0,3}) ?(m|(?i:s|min|h|d|w))", text.strip(), re.ASCII)
    seconds = int(match[1]) * _UNITS_S[match[2].lower()] if match else 0
    if not 0 < seconds <= 366 * DAY_S or (DAY_S % seconds and seconds % DAY_S):
        raise InputError(
            f'"{text}" is not a step; use an even part of a day or up to 366 days, such as 1m, 30m, 1h, 1d or 1w',
            "step",
        )
    return seconds


def level_history(assessment: Assessment, step_s: int) -> History:
    """Leq and Lmax over steps of the local clock; weeks start on Monday.

    A step shorter than a day gives the level of its measured part. A day or more stands for all of its time, so its
    Leq is withheld unless day, evening and night were each covered and none was slept through.
    """
    series = assessment.series
    if step_s % series.step:
        raise InputError(
            f"these levels were logged every {series.step} s and cannot give a step of {step_s} s; ask for a multiple",
            "step",
        )
    edges, _ = wall_blocks(assessment.start - 2 * step_s, assessment.end + 2 * step_s, series.zone, step_s)
    leq_db, measured_s = series.means(edges)
    if step_s >= DAY_S:
        table = assessment.table
        steps = np.searchsorted(edges, table.day_edges[:-1], side="right") - 1
        period_s, whole_s = np.zeros((2, len(leq_db), 3))
        np.add.at(period_s, steps, table.measured_s)
        np.add.at(whole_s, steps, table.duration_s)
        whole_s *= (np.diff(edges) / np.maximum(whole_s.sum(axis=1), 1))[:, None].clip(1)
        fair = (assessment.enough(period_s, whole_s) & (period_s > 0)).all(axis=1) & ~assessment.slept(edges)
        leq_db = np.where(fair, leq_db, np.nan)
    kept = measured_s > 0
    coverage = share(measured_s, series.lasting(edges))
    return History(series.zone, edges[:-1][kept], leq_db[kept], series.maxima(edges)[kept], coverage[kept])
