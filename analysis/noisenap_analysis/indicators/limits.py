"""Days above, below or undetermined against a limit."""

import datetime as dt
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators.summary import Figures, Indicators
from noisenap_analysis.series import MAX_DB, MIN_DB, is_plausible, to_db, to_energy

INDICATORS = ("leq", "lday", "levening", "lnight", "lden")

Verdict = Literal["above", "below", "undetermined"]


@dataclass(frozen=True)
class Limit:
    """A level in dB(A) that an indicator should not exceed."""

    indicator: str
    db: float

    def __post_init__(self) -> None:
        if self.indicator not in INDICATORS:
            raise InputError(f'"{self.indicator}" cannot have a limit; use {", ".join(INDICATORS)}', "limit")
        if not is_plausible(self.db):
            raise InputError(f"a limit of {self.db:g} dB is outside {MIN_DB:g} to {MAX_DB:g} dB", "limit")


# WHO, Environmental Noise Guidelines for the European Region (2018). Each is for a year's average from one source.
LIMIT_PRESETS = {
    "who-road": (Limit("lden", 53), Limit("lnight", 45)),
    "who-rail": (Limit("lden", 54), Limit("lnight", 44)),
    "who-aircraft": (Limit("lden", 45), Limit("lnight", 40)),
}


@dataclass(frozen=True)
class DayVerdict:
    """One day against a limit."""

    date: dt.date
    level: float | None
    verdict: Verdict


@dataclass(frozen=True)
class LimitDays:
    """Counts of days. `level` and `verdict` are the whole span's, which is what a long-term guideline is about."""

    limit: Limit
    tolerance_db: float
    level: float | None
    verdict: Verdict
    above: int
    below: int
    undetermined: int
    days: list[DayVerdict]


def parse_limits(text: str) -> tuple[Limit, ...]:
    """A preset's name, or limits such as `lden=65,lnight=55`."""
    if preset := LIMIT_PRESETS.get(text.strip().lower()):
        return preset
    matches = [re.fullmatch(r"\s*([a-z]+)\s*[=:]\s*([0-9.]+)\s*", part) for part in text.lower().split(",")[:10]]
    if not all(match and re.fullmatch(r"\d+(\.\d+)?", match[2]) for match in matches):
        raise InputError(f'"{text}" is not a limit; use {", ".join(LIMIT_PRESETS)} or the form lden=65', "limit")
    return tuple(Limit(match[1], float(match[2])) for match in matches if match)


def verdict(low_db: float | None, high_db: float | None, limit_db: float) -> Verdict:
    """Where a level that lies between two bounds stands. None is a bound that is not known."""
    if low_db is not None and low_db > limit_db:
        return "above"
    return "below" if high_db is not None and high_db <= limit_db else "undetermined"


def days_against(
    indicators: Indicators, limit: Limit, tolerance_db: float = 0.0, floor_db: float | None = None
) -> LimitDays:
    """A day is undetermined if its figure is withheld, or if the meter's tolerance or own noise could decide it."""
    if not 0 <= tolerance_db <= 20:
        raise InputError(f"a tolerance of {tolerance_db} dB is outside 0 to 20 dB", "tolerance")
    spans: list[Figures] = [indicators, *indicators.days]
    levels = [getattr(figures, limit.indicator) for figures in spans]
    levels_db = np.array(levels, dtype=np.float64)
    low_db = levels_db - tolerance_db
    if floor_db is not None:
        own_noise_db = indicators.periods.lden([floor_db] * 3) if limit.indicator == "lden" else floor_db
        low_db = to_db(to_energy(low_db) - to_energy(own_noise_db))
    bounds = np.round([low_db, levels_db + tolerance_db], 2).T.tolist()
    overall, *verdicts = (verdict(low, high, limit.db) for low, high in bounds)
    counts = Counter(verdicts)
    days = list(map(DayVerdict, (day.date for day in indicators.days), levels[1:], verdicts))
    return LimitDays(
        limit, tolerance_db, levels[0], overall, counts["above"], counts["below"], counts["undetermined"], days
    )
