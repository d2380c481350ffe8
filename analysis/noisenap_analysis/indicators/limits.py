"""Days above, below or undetermined against a limit."""

import datetime as dt
import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from noisenap_analysis.errors import InputError
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.indicators.summary import Coverage, Indicators
from noisenap_analysis.series import MAX_DB, MIN_DB, is_plausible, to_db, to_energy

INDICATORS = ("leq", "lday", "levening", "lnight", "lden")

Verdict = Literal["above", "below", "undetermined"]


@dataclass(frozen=True)
class Limit:
    """A level in dB(A) that one of INDICATORS should not exceed."""

    indicator: str
    db: float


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
    coverage: Coverage
    above: int
    below: int
    undetermined: int
    days: list[DayVerdict]


def parse_limits(text: str, field: str = "limit") -> tuple[Limit, ...]:
    """A preset's name, or limits such as `lden=65,lnight=55`."""
    if preset := LIMIT_PRESETS.get(text.strip().lower()):
        return preset
    pattern = rf"\s*({'|'.join(INDICATORS)})\s*[=:]\s*([0-9]+(?:\.[0-9]+)?)\s*"
    matches = [re.fullmatch(pattern, part) for part in text.lower().split(",")]
    if not all(match and is_plausible(float(match[2])) for match in matches):
        raise InputError(
            f'"{text}" is not a limit; use {", ".join(LIMIT_PRESETS)}, or one of {", ".join(INDICATORS)} with '
            f"{MIN_DB:g} to {MAX_DB:g} dB, such as lden=65",
            field,
        )
    return tuple(Limit(match[1], float(match[2])) for match in matches if match)


def verdicts(
    lows_db: ArrayLike, highs_db: ArrayLike, limit: Limit, periods: Periods, tolerance_db: float, floor_db: float | None
) -> list[Verdict]:
    """Where levels that lie between these bounds stand, allowing for the meter's tolerance and its own noise."""
    low_db = np.array(lows_db, dtype=np.float64) - tolerance_db
    high_db = np.array(highs_db, dtype=np.float64) + tolerance_db
    if floor_db is not None:
        own_noise_db = periods.lden([floor_db] * 3) if limit.indicator == "lden" else floor_db
        low_db = to_db(to_energy(low_db) - to_energy(own_noise_db))
    decided = [low_db.round(2) > limit.db, high_db.round(2) <= limit.db]
    return np.select(decided, ["above", "below"], "undetermined").tolist()


def days_against(
    indicators: Indicators, limit: Limit, tolerance_db: float = 0.0, floor_db: float | None = None
) -> LimitDays:
    """A day is undetermined if its figure is withheld, or if the meter's tolerance or own noise could decide it."""
    if not 0 <= tolerance_db <= 20:
        raise InputError(f"a tolerance of {tolerance_db} dB is outside 0 to 20 dB", "tolerance")
    levels = [getattr(figures, limit.indicator) for figures in (indicators, *indicators.days)]
    overall, *judged = verdicts(levels, levels, limit, indicators.periods, tolerance_db, floor_db)
    counts = Counter(judged)
    days = list(map(DayVerdict, (day.date for day in indicators.days), levels[1:], judged))
    above, below, undetermined = counts["above"], counts["below"], counts["undetermined"]
    return LimitDays(limit, tolerance_db, levels[0], overall, indicators.coverage, above, below, undetermined, days)
