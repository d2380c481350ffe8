"""Levels on a time grid, and the local days and blocks that they fall in."""

from noisenap_analysis.series.calendar import DAY_TYPES, Calendar
from noisenap_analysis.series.curves import DailyCurves, daily_curves
from noisenap_analysis.series.decibels import MAX_DB, MIN_DB, energy_mean, is_plausible, to_db, to_energy
from noisenap_analysis.series.grid import Series
from noisenap_analysis.series.localtime import (
    day_start,
    local_date,
    local_seconds,
    local_time,
    offset_changes,
    zone_info,
)
from noisenap_analysis.series.stuck import stuck_mask, without_stuck

__all__ = [
    "DAY_TYPES",
    "MAX_DB",
    "MIN_DB",
    "Calendar",
    "DailyCurves",
    "Series",
    "daily_curves",
    "day_start",
    "energy_mean",
    "is_plausible",
    "local_date",
    "local_seconds",
    "local_time",
    "offset_changes",
    "stuck_mask",
    "to_db",
    "to_energy",
    "without_stuck",
    "zone_info",
]
