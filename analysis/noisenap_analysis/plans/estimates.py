"""Estimates for days and spans, from a sensor's plans and whatever it measured."""

import math
from datetime import date
from typing import Any

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import (
    INDICATORS,
    KIND_TYPES,
    DayLevels,
    excess,
    span_levels,
)
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.plans.figures import DayEstimate, SpanEstimate
from noisenap_analysis.plans.history import DateSpans
from noisenap_analysis.plans.stretches import Plans, Stretch, stretches
from noisenap_analysis.series import DAY_TYPES, Calendar, Series, local_date

# The weight, in audit days, of the excess that a plan found on its held-out days.
PLAN_EXCESS_DAYS = 40
LONGEST_SPAN_DAYS = 40 * 366

FIGURES = [f"{name}{end}" for end in ("", "_low", "_high") for name in INDICATORS]


def estimate_days(
    plans: Plans,
    series: Series,
    first: date | None = None,
    last: date | None = None,
    calendar: Calendar | None = None,
    periods: Periods | None = None,
    unfit: DateSpans = (),
) -> list[DayEstimate]:
    """Every local date from `first` to `last`, by default the series' own, from whatever was measured.

    `plans` is one plan, or each with the date from which it was in force; the earliest also serves earlier dates.
    A day leans on the CONTEXT_DAYS before and after it, so give those too where they exist. Nothing is
    estimated on `unfit` dates, on which the plan in force was of another place.
    """
    return _days(list(stretches(plans, series, *_dates(series, first, last), calendar, periods, unfit)))


def estimate_span(
    plans: Plans,
    series: Series,
    first: date | None = None,
    last: date | None = None,
    calendar: Calendar | None = None,
    periods: Periods | None = None,
    watched: DateSpans = (),
) -> SpanEstimate:
    """The whole span as one, corrected in energy by its audit days. The arguments are those of `estimate_days`.

    Any full day counts as an audit unless it is `watched`: a day chosen for being loud says nothing of the others.
    """
    first, last = _dates(series, first, last)
    return _span(list(stretches(plans, series, first, last, calendar, periods)), first, last, list(watched))


def estimate_span_and_days(
    plans: Plans,
    series: Series,
    first: date | None = None,
    last: date | None = None,
    calendar: Calendar | None = None,
    periods: Periods | None = None,
    watched: DateSpans = (),
    unfit: DateSpans = (),
) -> tuple[SpanEstimate, list[DayEstimate]]:
    """Both, for little more than the cost of one."""
    first, last = _dates(series, first, last)
    found = list(stretches(plans, series, first, last, calendar, periods, unfit))
    return _span(found, first, last, list(watched)), _days(found)


def _days(found: list[Stretch]) -> list[DayEstimate]:
    days = []
    for stretch in found:
        levels_db, widths_db = stretch.levels.levels_db(stretch.periods), stretch.widths_db
        figures = np.hstack([levels_db, levels_db - widths_db[:, 0], levels_db + widths_db[:, 1]])
        figures[~stretch.known] = np.nan
        chances = stretch.evidence.day_types()
        columns = (
            stretch.curves.dates,
            stretch.heard & ~stretch.unfit,
            stretch.known & ~stretch.measured,
            (stretch.curves.measured_s.sum(axis=1) / np.maximum(stretch.curves.duration_s.sum(axis=1), 1)).round(4),
            chances.argmax(axis=1),
            chances.max(axis=1).round(3),
            KIND_TYPES[stretch.kinds],
            figures.round(2),
        )
        rows = zip(*(column[stretch.wanted].tolist() for column in columns), strict=True)
        days += [
            DayEstimate(
                date=day,
                day_type=DAY_TYPES[sounded] if heard else None,
                day_type_probability=chance if heard else None,
                calendar_type=DAY_TYPES[meant],
                unusual=heard and sounded != meant,
                estimated=estimated,
                coverage=coverage,
                **_named(values),
            )
            for day, heard, estimated, coverage, sounded, chance, meant, values in rows
        ]
    return days


def _span(found: list[Stretch], first: date, last: date, watched: list[tuple[date, date]]) -> SpanEstimate:
    used = [(stretch, stretch.wanted & stretch.known) for stretch in found]
    days = DayLevels.joined([stretch.levels.take(known) for stretch, known in used])
    measured = np.concatenate([stretch.measured[known] for stretch, known in used])
    missed, estimated = (np.concatenate(part) for part in zip(*(s.audits(watched) for s in found), strict=True))
    figures = {}
    if days.measured_s.any():
        prior_db = np.concatenate([np.tile(s.plan.model.calibration.excess_db, (known.sum(), 1)) for s, known in used])
        levels_db = span_levels(
            days,
            np.concatenate([stretch.curves.dates[known] for stretch, known in used]),
            np.concatenate([stretch.widths_db[known] for stretch, known in used]),
            excess(missed, estimated, prior_db, PLAN_EXCESS_DAYS),
            found[0].periods,
        )
        figures = _named(levels_db.round(2).ravel().tolist())
    counts = (int(measured.sum()), int((~measured).sum())) if figures else (0, 0)
    duration_s = sum(stretch.curves.duration_s[stretch.wanted].sum() for stretch in found)
    return SpanEstimate(
        first=first,
        last=last,
        measured_days=counts[0],
        estimated_days=counts[1],
        unknown_days=(last - first).days + 1 - sum(counts),
        audit_days=len(missed) if counts[1] else 0,
        estimated=counts[1] > 0,
        coverage=round(float(days.measured_s.sum() / max(duration_s, 1)), 4),
        **figures,
    )


def _named(figures: list[float]) -> dict[str, Any]:
    return {name: value for name, value in zip(FIGURES, figures, strict=True) if not math.isnan(value)}


def _dates(series: Series, first: date | None, last: date | None) -> tuple[date, date]:
    if not (len(series) or (first and last)):
        raise InputError("there are no levels to estimate from")
    first = first or local_date(series.start, series.zone)
    last = last or local_date(series.end - series.step, series.zone)
    if last < first:
        raise InputError(f"there are no days from {first} to {last}; the first date must not come after the last", "to")
    if (last - first).days >= LONGEST_SPAN_DAYS or first.year < 1900 or last.year > 2500:
        raise InputError(f"{first} to {last} is too wide; ask for at most 40 years between 1900 and 2500", "from")
    return first, last
