"""A sensor's levels at the finest step that a screen can show."""

from typing import Any

import numpy as np

from noisenap.reports.sheets import SheetDay
from noisenap_analysis.indicators import Assessment, level_history
from noisenap_analysis.indicators.assessment import listed
from noisenap_analysis.series import local_seconds
from noisenap_analysis.series.localtime import DAY_S, wall_blocks

MOST_STEPS = 1600
_STEPS_S = (60, 300, 600, 900, 1800, 3600)


def fine_trace(assessment: Assessment) -> dict[str, Any] | None:
    """`edges` are wall time in seconds, and there is one more of them than of steps.

    None where only whole days will do: steps of several hours would pass an awake block off as all of them.
    """
    seconds, logged_s = assessment.end - assessment.start, assessment.series.step
    step_s = next((step for step in _STEPS_S if step % logged_s == 0 and seconds <= MOST_STEPS * step), None)
    if step_s is None:
        return None
    history = level_history(assessment, step_s)
    edges, _ = wall_blocks(assessment.start, assessment.end, history.zone, step_s)
    places = np.maximum(np.searchsorted(edges, history.starts, side="right") - 1, 0)
    leq_db, lmax_db, coverage = np.full((3, len(edges) - 1), np.nan)
    leq_db[places], lmax_db[places], coverage[places] = history.leq_db, history.lmax_db, history.coverage
    gaps = np.where(assessment.slept(edges), "asleep", "missing")
    return {
        "step_s": step_s,
        "edges": local_seconds(edges, history.zone).tolist(),
        "basis": np.where(np.isnan(leq_db), gaps, "measured").tolist(),
        "leq": listed(leq_db, 1),
        "lmax": listed(lmax_db, 1),
        "coverage": listed(coverage),
    }


def daily_trace(assessment: Assessment, days: list[SheetDay]) -> dict[str, Any]:
    """The same for whole days, where a day that was slept through has only its estimate."""
    figures = [day.levels["leq"] for day in days]
    return {
        "step_s": DAY_S,
        "edges": local_seconds(assessment.table.day_edges, assessment.series.zone).tolist(),
        "basis": [figure.basis for figure in figures],
        "leq": [figure.level for figure in figures],
        "low": [figure.low for figure in figures],
        "high": [figure.high for figure in figures],
        "coverage": [day.coverage for day in days],
    }
