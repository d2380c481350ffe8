"""A statistical model of a site, and what it says about the hours that a sensor slept through."""

from noisenap_analysis.estimation.days import DayLevels, day_levels
from noisenap_analysis.estimation.drift import CONTEXT_DAYS
from noisenap_analysis.estimation.fit import FullDays, complete_days, fit_model, full_days, only
from noisenap_analysis.estimation.inference import Evidence
from noisenap_analysis.estimation.kinds import KIND_TYPES, day_kinds
from noisenap_analysis.estimation.model import INDICATORS, Calibration, SiteModel
from noisenap_analysis.estimation.spans import excess, span_levels

__all__ = [
    "CONTEXT_DAYS",
    "INDICATORS",
    "KIND_TYPES",
    "Calibration",
    "DayLevels",
    "Evidence",
    "FullDays",
    "SiteModel",
    "complete_days",
    "day_kinds",
    "day_levels",
    "excess",
    "fit_model",
    "full_days",
    "only",
    "span_levels",
]
