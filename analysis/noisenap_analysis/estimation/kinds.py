"""Kinds of day: finer than the three day types, because a Friday evening does not sound like a Tuesday's."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.series import Calendar
from noisenap_analysis.series.calendar import HOLIDAY, SATURDAY, WORKING

# A working day after a free one counts as a Monday, and one before a free one as a Friday.
KINDS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holiday-before-free-day")
MONDAY_KIND, FRIDAY_KIND, SATURDAY_KIND, SUNDAY_KIND, LONG_WEEKEND_KIND = 0, 4, 5, 6, 7
KIND_TYPES = np.array([WORKING] * 5 + [SATURDAY, HOLIDAY, HOLIDAY])
KIND_SHARES = np.array([0.14, 0.135, 0.135, 0.135, 0.14, 0.14, 0.155, 0.02])


def day_kinds(dates: NDArray[np.datetime64], calendar: Calendar) -> NDArray[np.int64]:
    """Each date's index in KINDS."""
    yesterday, today, tomorrow = calendar.types(np.concatenate([dates - 1, dates, dates + 1])).reshape(3, -1)
    weekday = (dates.astype(np.int64) + 3) % 7
    return np.select(
        [
            today == SATURDAY,
            (today == HOLIDAY) & (tomorrow != WORKING),
            today == HOLIDAY,
            tomorrow != WORKING,
            yesterday != WORKING,
        ],
        [SATURDAY_KIND, LONG_WEEKEND_KIND, SUNDAY_KIND, FRIDAY_KIND, MONDAY_KIND],
        np.clip(weekday, MONDAY_KIND + 1, FRIDAY_KIND - 1),
    )
