"""Day, evening and night, and the Lden that they add up to (Directive 2002/49/EC, Annex I)."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.series.decibels import Floats, to_db, to_energy

PERIOD_NAMES = ("day", "evening", "night")
PENALTIES_DB = (0.0, 5.0, 10.0)


@dataclass(frozen=True)
class Periods:
    """The local hours at which day, evening and night start."""

    day: int = 7
    evening: int = 19
    night: int = 23

    def __post_init__(self) -> None:
        if not 0 <= self.day < self.evening < self.night <= 24 or self.night - self.day == 24:
            raise InputError(
                f"periods must start in the order day, evening, night within one day, such as 7,19,23; "
                f"got {self.day},{self.evening},{self.night}",
                "periods",
            )

    @property
    def hours(self) -> tuple[int, int, int]:
        """The length of day, evening and night."""
        return self.evening - self.day, self.night - self.evening, 24 - self.night + self.day

    def of(self, seconds_of_day: ArrayLike) -> NDArray[np.int64]:
        """The index in PERIOD_NAMES of each local time of day."""
        starts = np.array([self.day, self.evening, self.night]) * 3600
        return (np.searchsorted(starts, np.asarray(seconds_of_day), side="right") - 1) % 3

    def lden(self, period_levels_db: ArrayLike) -> Floats:
        """Lden from Lday, Levening and Lnight along the last axis; NaN if any of them is missing."""
        return to_db(to_energy(np.asarray(period_levels_db) + PENALTIES_DB) @ (np.array(self.hours) / 24))


EU = Periods()
PRESETS = {"eu": EU, "france": Periods(6, 18, 22), "italy": Periods(6, 20, 22)}


def parse_periods(text: str) -> Periods:
    """A preset's name, or the hours at which day, evening and night start, such as `7,19,23`."""
    if preset := PRESETS.get(text.strip().lower()):
        return preset
    if hours := re.fullmatch(r"\s*(\d\d?)\s*,\s*(\d\d?)\s*,\s*(\d\d?)\s*", text):
        return Periods(*map(int, hours.groups()))
    raise InputError(f'"{text}" is not a set of periods; use {", ".join(PRESETS)} or hours such as 7,19,23', "periods")
