"""The days that a plan is learnt from."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import KIND_TYPES, FullDays, complete_days, day_kinds, full_days
from noisenap_analysis.estimation.model import DAY_MINUTES
from noisenap_analysis.plans.plan import Training
from noisenap_analysis.plans.request import BLOCK_MINUTES
from noisenap_analysis.plans.times import times_of
from noisenap_analysis.series import DAY_TYPES, Calendar, DailyCurves, Series, daily_curves, day_start, without_stuck

FEWEST_DAYS = 14
FEWEST_OF_A_TYPE = 2
MOST_DAYS = 366
LONGEST_HISTORY_DAYS = 731
LONGEST_BLOCK_MINUTES = 360

DateSpans = Iterable[tuple[date, date]]


def within(dates: NDArray[np.datetime64], spans: DateSpans) -> NDArray[np.bool_]:
    """True on the dates that lie in any `(first, last)` span."""
    inside = np.zeros(len(dates), dtype=np.bool_)
    for first, last in spans:
        inside |= (dates >= np.datetime64(first)) & (dates <= np.datetime64(last))
    return inside


def between_dates(series: Series, first: date, last: date) -> Series:
    """Those local dates, both included."""
    return series.between(day_start(first, series.zone), day_start(last + timedelta(days=1), series.zone))


def block_length(series: Series, wanted: int | None = None) -> int:
    """The shortest blocks of at least the wanted minutes that the series' step can fill."""
    for minutes in range(wanted or BLOCK_MINUTES, LONGEST_BLOCK_MINUTES + 1):
        if DAY_MINUTES % minutes == 0 and minutes * 60 % series.step == 0:
            return minutes
    raise InputError(f"levels every {series.step} s cannot fill the blocks of a day; use a step such as 60 or 3600 s")


def count_complete_days(series: Series) -> int:
    """How many local days were at least 90% measured, stuck spans aside."""
    return int(complete_days(daily_curves(without_stuck(series), block_length(series))).sum())


@dataclass(frozen=True, eq=False)
class History:
    """Consecutive dates from the first complete day to the last."""

    curves: DailyCurves
    kinds: NDArray[np.int64]
    full: FullDays
    training: Training
    notes: list[str]


def history(series: Series, calendar: Calendar, block_minutes: int, watched: DateSpans = ()) -> History:
    """The series' latest complete days, or an error that says what is lacking."""
    sound = without_stuck(series)
    curves = daily_curves(sound, block_minutes)
    complete, notes = np.flatnonzero(complete_days(curves)), []
    recent = complete[complete > complete.max(initial=0) - LONGEST_HISTORY_DAYS][-MOST_DAYS:]
    if len(recent) < len(complete):
        complete = recent
        notes.append(f"Only the last {len(recent)} complete days were used.")
    if len(complete) < FEWEST_DAYS:
        stuck = "; spans in which the level never changed were left out as a stuck meter" if sound is not series else ""
        raise InputError(
            f"a plan needs at least {FEWEST_DAYS} complete days (90% measured), and better 28, "
            f"but there are {len(complete)} among {len(curves)}{stuck}"
        )
    curves = curves.take(slice(complete[0], complete[-1] + 1))
    if len(rare := np.flatnonzero((curves.measured_s[complete - complete[0]] > 0).mean(axis=0) < 0.5)):
        times = ", ".join(times_of(rare.tolist(), block_minutes))
        raise InputError(f"{times} is missing on most days, and a plan must know the whole day; measure it too")
    kinds = day_kinds(curves.dates, calendar)
    full = full_days(curves, kinds)
    # Watched days are festivals and the like. They will be measured again, so they need no estimate.
    ordinary = ~within(curves.dates[full.index], watched)
    if ordinary.sum() >= FEWEST_DAYS:
        full = full.take(ordinary)
    counts: dict[str, int] = dict(
        zip(DAY_TYPES, np.bincount(KIND_TYPES[full.kinds], minlength=3).tolist(), strict=True)
    )
    lacking = [name for name, count in counts.items() if count < FEWEST_OF_A_TYPE]
    if lacking and (len(lacking) > 1 or lacking == ["working"] or not _unused(lacking[0], kinds)):
        found = " and ".join(f'{counts[name]} of type "{name}"' for name in lacking)
        raise InputError(
            f"a plan needs at least {FEWEST_OF_A_TYPE} complete days of each type, but of the {len(full)} there are "
            f"{found}; add such days or check the calendar"
        )
    notes += [
        f'The calendar has no days of type "{name}", so they are taken to be like other free days.' for name in lacking
    ]
    dates = curves.dates[full.index]
    mean = dates[0] + (dates - dates[0]).mean()
    training = Training(
        first=dates[0].item(), last=dates[-1].item(), mean=mean.item(), days=len(full), days_by_type=counts
    )
    return History(curves, kinds, full, training, notes)


def _unused(day_type: str, kinds: NDArray[np.int64]) -> bool:
    return DAY_TYPES.index(day_type) not in KIND_TYPES[kinds]
