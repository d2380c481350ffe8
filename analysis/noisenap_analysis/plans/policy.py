"""The settings and the memory of a schedule's life, and the full days that they call for."""

from datetime import date, timedelta
from typing import Literal

import numpy as np
from pydantic import Field

from noisenap_analysis.energy import LEARNING_DAYS
from noisenap_analysis.plans.history import FEWEST_DAYS, DateSpans, within
from noisenap_analysis.plans.plan import LDEN_LIMIT_DB, Plan
from noisenap_analysis.plans.request import PlanRequest
from noisenap_analysis.record import Record

SPARE_HOURS = 2.0  # a day, for audits, watches and relearning


class Policy(Record):
    """One sensor's settings. The days between audits are in `request`."""

    request: PlanRequest = PlanRequest()
    learning_days: int = Field(default=LEARNING_DAYS, ge=FEWEST_DAYS, le=366)
    relearning_days: int = Field(default=FEWEST_DAYS, ge=FEWEST_DAYS, le=366)
    lden_limit_db: float = Field(
        default=LDEN_LIMIT_DB, gt=0, description="A plan that errs by more is not used by itself"
    )
    shift_db: float = Field(default=2.0, gt=0, description="The smallest change of level to flag")
    yearly_hours: float | None = Field(
        default=None,
        gt=0,
        le=366 * 24,
        description="Hours awake in a calendar year; by default the plan's and two more a day",
    )
    audit_phase: int = Field(
        default=0, description="Any number of the sensor's own, so that a fleet's audits are spread out"
    )


class Life(Record):
    """What one review must tell the next. A new sensor starts with `Life()`."""

    format_version: Literal[1] = 1
    next_plan: date | None = None
    pattern_since: date | None = Field(
        default=None, description="Earlier days sounded different and are not learnt from"
    )
    interludes: list[tuple[date, date]] = Field(default=[], description="Changes of pattern that have passed")
    former_plan: Plan | None = Field(default=None, description="The plan before the last change, in case it passes")
    former_since: date | None = None
    relearns: list[tuple[date, date]] = Field(default=[])
    skipped_audits: list[date] = Field(default=[], description="Given up to pay for watches and relearning")
    suspect_since: date | None = Field(default=None, description="When the level last jumped as a broken meter's does")
    judged_until: date | None = Field(default=None, description="Audits up to this date have been acted on")


def full_day_spans(policy: Policy, life: Life, first: date, last: date) -> list[tuple[date, date]]:
    """The audits and relearning that touch these dates, as sorted `(first, last)` spans. Add the watches to them."""
    relearns = [span for span in life.relearns if span[1] >= first and span[0] <= last]
    return sorted(relearns + [(day, day) for day in audit_dates(policy, life, first, last)])


def audit_dates(policy: Policy, life: Life, first: date, last: date) -> list[date]:
    """The audit days between two dates, both included. Asking for other dates never moves them."""
    every = policy.request.audit_every_days
    if not every:
        return []
    start = first.toordinal() + (policy.audit_phase - first.toordinal()) % every
    days = map(date.fromordinal, range(start, last.toordinal() + 1, every))
    return [day for day in days if day not in life.skipped_audits and not any(a <= day <= b for a, b in life.relearns)]


def within_budget(policy: Policy, life: Life, hours_awake: float, after: date, watched: DateSpans) -> Life | None:
    """With as many of that year's audits after a date given up as its hours require; None if half would not do."""
    first, last, watched = date(after.year, 1, 1), date(after.year, 12, 31), list(watched)
    dates = np.arange(np.datetime64(first), np.datetime64(last) + 1)
    spare_hours = policy.yearly_hours - hours_awake * len(dates) if policy.yearly_hours else SPARE_HOURS * len(dates)
    full_days = within(dates, [*full_day_spans(policy, life, first, last), *watched]).sum()
    over = int(full_days - spare_hours // max(24 - hours_awake, 1e-6))
    if over <= 0:
        return life
    later = audit_dates(policy, life, after + timedelta(days=1), last)
    every = timedelta(days=policy.request.audit_every_days)
    spare = [day for day in later if not any(a <= day <= b for a, b in watched)]
    spare = [day for day in spare if {day - every, day + every}.isdisjoint(life.skipped_audits)][::2]
    if over > len(spare):
        return None
    skipped = [day for day in life.skipped_audits if day.year >= after.year - 1]
    return life.model_copy(update={"skipped_audits": skipped + [spare[i * len(spare) // over] for i in range(over)]})


def with_relearning(policy: Policy, life: Life, hours_awake: float, first: date, watched: DateSpans) -> Life | None:
    """Relearning from `first`, paid for with later audits if need be; None if the year's hours forbid it."""
    last, watched = first + timedelta(days=policy.relearning_days - 1), list(watched)
    life = life.model_copy(update={"relearns": [*life.relearns, (first, last)]})
    # One that runs into January must suit both years.
    paid = within_budget(policy, life, hours_awake, first, watched)
    return paid and within_budget(policy, paid, hours_awake, last, watched)
