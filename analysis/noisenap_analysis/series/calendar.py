"""Which type of day a date is meant to be."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError

DAY_TYPES = ("working", "saturday", "holiday")
WORKING, SATURDAY, HOLIDAY = range(3)


@dataclass(frozen=True)
class Calendar:
    """Public holidays by code (`IE`, `ES-CT`), and the user's own `(first, last, day type)` spans, which win."""

    holidays: str | None = None
    spans: tuple[tuple[date, date, str], ...] = ()

    def __post_init__(self) -> None:
        if self.holidays:
            _public_holidays(self.holidays, 2020)
        for first, last, day_type in self.spans:
            if day_type not in DAY_TYPES:
                raise InputError(f'"{day_type}" is not a day type; use {", ".join(DAY_TYPES)}', "calendar")
            if last < first:
                raise InputError(f"the calendar span {first} to {last} ends before it starts", "calendar")

    def types(self, dates: NDArray[np.datetime64]) -> NDArray[np.int64]:
        """Each date's index in DAY_TYPES. Sundays are holidays."""
        weekday = (dates.astype("datetime64[D]").astype(np.int64) + 3) % 7
        types = np.select([weekday == 5, weekday == 6], [SATURDAY, HOLIDAY], WORKING)
        if self.holidays:
            for year in np.unique(dates.astype("datetime64[Y]").astype(np.int64)) + 1970:
                types[np.isin(dates, _public_holidays(self.holidays, int(year)))] = HOLIDAY
        for first, last, day_type in self.spans:
            types[(dates >= np.datetime64(first)) & (dates <= np.datetime64(last))] = DAY_TYPES.index(day_type)
        return types


@lru_cache(maxsize=1024)
def _public_holidays(code: str, year: int) -> NDArray[np.datetime64]:
    import holidays  # takes 0.1 s, and most uses of a series need no calendar

    country, _, region = code.upper().partition("-")
    try:
        days = holidays.country_holidays(country, subdiv=region or None, years=year)
    except (NotImplementedError, AttributeError, TypeError):
        raise InputError(
            f'"{code}" is not a holiday calendar; use a country or country-region code such as IE or ES-CT', "holidays"
        ) from None
    return np.array(sorted(days), dtype="datetime64[D]")
