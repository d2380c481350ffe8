"""What users read: each day's indicators, and those of any span, with 90% intervals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import (
    CONTEXT_DAYS,
    INDICATORS,
    KIND_TYPES,
    DayLevels,
    Evidence,
    complete_days,
    day_kinds,
    day_levels,
    excess,
    only,
    span_levels,
)
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.plans.history import DateSpans, between_dates, within
from noisenap_analysis.plans.plan import Plan
from noisenap_analysis.record import Record
from noisenap_analysis.series import DAY_TYPES, Calendar, DailyCurves, Series, daily_curves, local_date, without_stuck
from noisenap_analysis.series.decibels import Floats

# A day on which nothing was measured is estimated only this near to one on which something was.
REACH_DAYS = 3
# The weight, in audit days, of the excess that a plan found on its held-out days.
PLAN_EXCESS_DAYS = 40
# Held-out days share the training's season. Half a year away, this many standard errors add to an interval.
SEASON_WIDTH = 1.4
LONGEST_SPAN_DAYS = 40 * 366

Plans = Plan | Sequence[tuple[date, Plan]]
_FIELDS = [f"{name}{end}" for end in ("", "_low", "_high") for name in INDICATORS]


class _Figures(Record):
    estimated: bool = Field(description="False when the figures were measured; their intervals are then empty")
    coverage: float = Field(description="The share of the time that was measured")
    leq: float | None = None
    leq_low: float | None = None
    leq_high: float | None = None
    lday: float | None = None
    lday_low: float | None = None
    lday_high: float | None = None
    levening: float | None = None
    levening_low: float | None = None
    levening_high: float | None = None
    lnight: float | None = None
    lnight_low: float | None = None
    lnight_high: float | None = None
    lden: float | None = None
    lden_low: float | None = None
    lden_high: float | None = None


class DayEstimate(_Figures):
    """One local date. Its figures are None when nothing was measured on it or near it."""

    date: date
    day_type: str | None = Field(description="What the day sounded like, from levels alone")
    day_type_probability: float | None
    calendar_type: str
    unusual: bool = Field(description="It sounded unlike its calendar type")


class SpanEstimate(_Figures):
    """Local dates, both included. The figures stand for the measured and the estimated days."""

    first: date
    last: date
    measured_days: int
    estimated_days: int
    unknown_days: int
    audit_days: int = Field(description="Full days in or near the span that corrected its energy")


@dataclass(frozen=True, eq=False)
class _Stretch:
    """The dates on which one plan was in force, with their context on either side."""

    plan: Plan
    curves: DailyCurves
    kinds: NDArray[np.int64]
    periods: Periods
    in_force: NDArray[np.bool_]
    wanted: NDArray[np.bool_]

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.plan.model, self.curves)

    @cached_property
    def levels(self) -> DayLevels:
        return day_levels(self.plan.model, self.evidence, self.curves, self.kinds, self.periods)

    @cached_property
    def heard(self) -> NDArray[np.bool_]:
        return self.curves.measured_s.any(axis=1)

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        return np.convolve(self.heard, np.ones(2 * REACH_DAYS + 1), "same") > 0

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        return complete_days(self.curves) & (self.curves.coverage >= 0.5).all(axis=1)

    @cached_property
    def widths_db(self) -> Floats:
        """Days x (below, above) x INDICATORS."""
        calibration = self.plan.model.calibration
        seasons = np.minimum(np.abs(self.curves.dates - np.datetime64(self.plan.trained.mean)).astype(int) / 183, 1)
        widths = np.hypot([calibration.below, calibration.above], SEASON_WIDTH * seasons[:, None, None])
        return widths * (self.levels.standard_error_db * ~self.measured[:, None])[:, None]

    def audits(self, watched: DateSpans) -> tuple[Floats, Floats]:
        """On full days that the plan has not learnt from: the exposure that sleeping would have missed, and given."""
        dates, trained = self.curves.dates, self.plan.trained
        seen = within(dates, [] if self.plan.provisional else [(trained.first, trained.last)])
        audits = self.in_force & complete_days(self.curves) & ~seen & ~within(dates, watched)
        if not audits.any():
            return np.zeros((0, 3)), np.zeros((0, 3))
        awake = np.isin(np.arange(self.curves.leq_db.shape[1]), self.plan.blocks)
        asleep = replace(self, curves=only(self.curves, awake | ~audits[:, None])).levels.take(audits)
        return self.levels.take(audits).exposure - asleep.exposure, asleep.estimated_exposure


def estimate_days(
    plans: Plans,
    series: Series,
    first: date | None = None,
    last: date | None = None,
    calendar: Calendar | None = None,
    periods: Periods | None = None,
) -> list[DayEstimate]:
    """Every local date from `first` to `last`, by default the series' own, from whatever was measured.

    `plans` is one plan, or each with the date from which it was in force; the earliest also serves earlier dates.
    A day leans on the CONTEXT_DAYS before and after it, so give those too where they exist.
    """
    days = []
    for stretch in _stretches(plans, series, *_dates(series, first, last), calendar, periods):
        levels_db, widths_db = stretch.levels.levels_db(stretch.periods), stretch.widths_db
        figures = np.hstack([levels_db, levels_db - widths_db[:, 0], levels_db + widths_db[:, 1]])
        figures[~stretch.known] = np.nan
        chances = stretch.evidence.day_types()
        columns = (
            stretch.curves.dates,
            stretch.heard,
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
    stretches, watched = list(_stretches(plans, series, first, last, calendar, periods)), list(watched)
    used = [(stretch, stretch.wanted & stretch.known) for stretch in stretches]
    days = DayLevels.joined([stretch.levels.take(known) for stretch, known in used])
    measured = np.concatenate([stretch.measured[known] for stretch, known in used])
    missed, estimated = (np.concatenate(part) for part in zip(*(s.audits(watched) for s in stretches), strict=True))
    figures = {}
    if days.measured_s.any():
        prior_db = np.concatenate([np.tile(s.plan.model.calibration.excess_db, (known.sum(), 1)) for s, known in used])
        levels_db = span_levels(
            days,
            np.concatenate([stretch.curves.dates[known] for stretch, known in used]),
            np.concatenate([stretch.widths_db[known] for stretch, known in used]),
            excess(missed, estimated, prior_db, PLAN_EXCESS_DAYS),
            stretches[0].periods,
        )
        figures = _named(levels_db.round(2).ravel().tolist())
    counts = (int(measured.sum()), int((~measured).sum())) if figures else (0, 0)
    duration_s = sum(stretch.curves.duration_s[stretch.wanted].sum() for stretch in stretches)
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
    return {name: value for name, value in zip(_FIELDS, figures, strict=True) if not math.isnan(value)}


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


def _stretches(
    plans: Plans, series: Series, first: date, last: date, calendar: Calendar | None, periods: Periods | None
) -> Iterator[_Stretch]:
    dated = [(first, plans)] if isinstance(plans, Plan) else sorted(plans, key=lambda pair: pair[0])
    if not dated:
        raise InputError("there is no plan to estimate with")
    starts = [date.min, *(start for start, _ in dated[1:])]
    ends = [*(start - timedelta(days=1) for start in starts[1:]), date.max]
    context, periods = timedelta(days=CONTEXT_DAYS), periods or dated[-1][1].periods
    series = without_stuck(between_dates(series, first - context, last + context))
    for start, end, (_, plan) in zip(starts, ends, dated, strict=True):
        wanted = (max(start, first), min(end, last))
        if wanted[0] <= wanted[1]:
            curves = plan_curves(plan, between_dates(series, wanted[0] - context, wanted[1] + context))
            kinds = day_kinds(curves.dates, calendar or plan.calendar)
            in_force = within(curves.dates, [(start, end)])
            yield _Stretch(plan, curves, kinds, periods, in_force, within(curves.dates, [wanted]))


def plan_curves(plan: Plan, series: Series) -> DailyCurves:
    """The series in the plan's blocks."""
    if plan.block_minutes * 60 % series.step:
        raise InputError(
            f"the plan has blocks of {plan.block_minutes} minutes, which levels every {series.step} s cannot fill; "
            "give finer levels, or plan again from levels like these",
            "step",
        )
    return daily_curves(series, plan.block_minutes)
