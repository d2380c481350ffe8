"""A sensor's dates, cut where one plan gave way to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import (
    CONTEXT_DAYS,
    DayLevels,
    Evidence,
    complete_days,
    day_kinds,
    day_levels,
    only,
)
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.plans.history import DateSpans, between_dates, within
from noisenap_analysis.plans.plan import Plan
from noisenap_analysis.series import Calendar, DailyCurves, Series, daily_curves, without_stuck
from noisenap_analysis.series.decibels import Floats

# A day on which nothing was measured is estimated only this near to one on which something was.
REACH_DAYS = 3
# Held-out days share the training's season. Half a year away, this many standard errors add to an interval.
SEASON_WIDTH = 1.4

Plans = Plan | Sequence[tuple[date, Plan]]
_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Stretch:
    """The dates on which one plan was in force, with their context on either side.

    Where the plan is `unfit`, as after a move, a day has figures only if it was measured.
    """

    plan: Plan
    curves: DailyCurves
    kinds: NDArray[np.int64]
    periods: Periods
    in_force: NDArray[np.bool_]
    wanted: NDArray[np.bool_]
    unfit: NDArray[np.bool_]

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.plan.model, self.curves)

    @cached_property
    def levels(self) -> DayLevels:
        return day_levels(self.plan.model, self.evidence, self.curves, self.kinds, self.periods)

    @cached_property
    def heard(self) -> NDArray[np.bool_]:
        return self.curves.measured_s.sum(axis=1) > 0

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        near = np.convolve(self.heard & ~self.unfit, np.ones(2 * REACH_DAYS + 1), "same") > 0
        return np.where(self.unfit, self.measured, near)

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        return complete_days(self.curves) & (self.curves.coverage.min(axis=1) >= 0.5)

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
        audits = self.in_force & complete_days(self.curves) & ~seen & ~self.unfit & ~within(dates, watched)
        if not audits.any():
            return np.zeros((0, 3)), np.zeros((0, 3))
        awake = np.isin(np.arange(self.curves.leq_db.shape[1]), self.plan.blocks)
        asleep = replace(self, curves=only(self.curves, awake | ~audits[:, None])).levels.take(audits)
        return self.levels.take(audits).exposure - asleep.exposure, asleep.estimated_exposure


def stretches(
    plans: Plans,
    series: Series,
    first: date,
    last: date,
    calendar: Calendar | None,
    periods: Periods | None,
    unfit: DateSpans = (),
) -> Iterator[Stretch]:
    """One for each plan that was in force between the dates."""
    dated = [(first, plans)] if isinstance(plans, Plan) else sorted(plans, key=lambda pair: pair[0])
    if not dated:
        raise InputError("there is no plan to estimate with")
    # A plan that served none of the dates must not decide which audits in their context count.
    dated, unfit = serving(dated, first, last), list(unfit)
    starts = [date.min, *(start for start, _ in dated[1:])]
    ends = [*(start - timedelta(days=1) for start in starts[1:]), date.max]
    context, periods = timedelta(days=CONTEXT_DAYS), periods or dated[-1][1].periods
    series = without_stuck(between_dates(series, first - context, last + context))
    for start, end, (_, plan) in zip(starts, ends, dated, strict=True):
        wanted = (max(start, first), min(end, last))
        if wanted[0] <= wanted[1]:
            curves = plan_curves(plan, between_dates(series, wanted[0] - context, wanted[1] + context))
            kinds = day_kinds(curves.dates, calendar or plan.calendar)
            masks = (within(curves.dates, spans) for spans in ([(start, end)], [wanted], unfit))
            yield Stretch(plan, curves, kinds, periods, *masks)


def serving(dated: list[tuple[date, _T]], first: date, last: date) -> list[tuple[date, _T]]:
    """Of plans in the order of their first dates, those in force between the dates. The earliest also serves before."""
    opening = max(sum(since <= first for since, _ in dated), 1)
    return dated[opening - 1 : opening] + [pair for pair in dated[opening:] if pair[0] <= last]


def plan_curves(plan: Plan, series: Series) -> DailyCurves:
    """The series in the plan's blocks."""
    if plan.block_minutes * 60 % series.step:
        raise InputError(
            f"the plan has blocks of {plan.block_minutes} minutes, which levels every {series.step} s cannot fill; "
            "give finer levels, or plan again from levels like these",
            "step",
        )
    return daily_curves(series, plan.block_minutes)
