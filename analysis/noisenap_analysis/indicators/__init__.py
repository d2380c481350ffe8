"""The acoustician's figures. `assess` picks the levels that count; every other function takes its result."""

from noisenap_analysis.indicators.assessment import DEFAULT_MIN_COVERAGE, Assessment, Span, assess
from noisenap_analysis.indicators.events import Event, Events, find_events
from noisenap_analysis.indicators.history import History, Level, level_history, parse_step
from noisenap_analysis.indicators.limits import LIMIT_PRESETS, Limit, LimitDays, days_against, parse_limits
from noisenap_analysis.indicators.periods import EU, PRESETS, Periods, parse_periods
from noisenap_analysis.indicators.profiles import Profile, Profiles, find_profiles
from noisenap_analysis.indicators.summary import Coverage, Day, Figures, Indicators, summarise

__all__ = [
    "DEFAULT_MIN_COVERAGE",
    "EU",
    "LIMIT_PRESETS",
    "PRESETS",
    "Assessment",
    "Coverage",
    "Day",
    "Event",
    "Events",
    "Figures",
    "History",
    "Indicators",
    "Level",
    "Limit",
    "LimitDays",
    "Periods",
    "Profile",
    "Profiles",
    "Span",
    "assess",
    "days_against",
    "find_events",
    "find_profiles",
    "level_history",
    "parse_limits",
    "parse_periods",
    "parse_step",
    "summarise",
]
