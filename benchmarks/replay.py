"""Eleven real sites from October 2018 to May 2020, a day at a time, through the policy that the server runs.

The planner sees only the hours that its own orders had the sensor measure.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial

import numpy as np

from benchmarks.replay_sites import Site, in_blocks, sites
from noisenap_analysis.indicators import Figures, Indicators, assess, summarise
from noisenap_analysis.plans import (
    DayEstimate,
    Decision,
    Life,
    Plan,
    Policy,
    SpanEstimate,
    between_dates,
    estimate_days,
    estimate_span,
    full_day_spans,
    review,
)
from noisenap_analysis.series import Series, day_start

INSTALLED, END = date(2018, 10, 1), date(2020, 5, 31)
YEAR = (date(2019, 1, 1), date(2019, 12, 31))
LOCKDOWN = date(2020, 3, 14)

# From the cities' calendars, as (month, day, days): New Year's night; Sant Joan's; St Patrick's Day; Halloween.
FESTIVALS = {"barcelona": [(12, 31, 2), (6, 23, 2)], "dublin": [(12, 31, 2), (3, 17, 1), (10, 31, 1)]}
# Plaça del Sol is a stage of the Festa Major de Gràcia.
LOCAL_FESTIVALS = {"sol": [(8, 15, 7)]}


@dataclass
class Replay:
    """What a sensor stored, and what the planner decided."""

    stored: Series
    plans: list[tuple[date, Plan]] = field(default_factory=list)
    decisions: list[tuple[date, Decision]] = field(default_factory=list)
    hours_awake: dict[date, float] = field(default_factory=dict)

    def dates_of(self, *actions: str) -> list[date]:
        return [day for day, decision in self.decisions if decision.action in actions]


def festivals(site: Site) -> list[tuple[date, date]]:
    return [
        (date(year, month, day), date(year, month, day) + timedelta(days=days - 1))
        for year in range(INSTALLED.year, END.year + 1)
        for month, day, days in FESTIVALS[site.city] + LOCAL_FESTIVALS.get(site.name, [])
    ]


def replay(site: Site, first: date, last: date, policy: Policy, watched: list[tuple[date, date]]) -> Replay:
    """As on the server, a day is reviewed only if levels reach it, and new blocks take effect at the next midnight."""
    truth = between_dates(site.series, first, last)
    run = Replay(replace(truth, leq_db=np.full(len(truth), np.nan)))
    plan, life = None, Life()
    for today in map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)):
        day = between_dates(truth, today, today)
        full = full_day_spans(policy, life, today, today) or any(a <= today <= b for a, b in watched)
        awake = in_blocks(day, plan.blocks, plan.block_minutes) if plan and not full else np.full(len(day), True)
        offset = (day_start(today, truth.zone) - truth.start) // truth.step
        run.stored.leq_db[offset : offset + len(day)] = np.where(awake, day.leq_db, np.nan)
        run.hours_awake[today] = float(awake.sum()) * truth.step / 3600
        if np.isnan(run.stored.leq_db[max(offset - 1, 0) : offset + len(day)]).all():
            continue
        decision = review(partial(between_dates, run.stored), today, plan, life, policy, site.calendar, watched)
        run.decisions.append((today, decision))
        life = decision.life
        if decision.plan:
            plan = decision.plan
            run.plans.append((today + timedelta(days=1), plan))
    return run


@dataclass(frozen=True)
class Outcome:
    """An estimated Lden against that of every hour the site's own meter recorded."""

    error_db: float
    width_db: float
    covered: bool


def outcomes(truths: Sequence[Figures], estimates: Sequence[DayEstimate | SpanEstimate]) -> list[Outcome]:
    return [
        Outcome(one.lden - true.lden, one.lden_high - one.lden_low, one.lden_low <= true.lden <= one.lden_high)
        for true, one in zip(truths, estimates, strict=True)
        if true.lden and one.lden and one.lden_low and one.lden_high and one.estimated
    ]


def truth(site: Site, first: date, last: date) -> Indicators:
    levels = between_dates(site.series, first, last)
    return summarise(assess(levels, (levels.start, levels.end)))


def spans_of(site: Site, run: Replay, days: int, watched: list[tuple[date, date]]) -> list[Outcome]:
    spans = [(YEAR[0] + timedelta(n), YEAR[0] + timedelta(n + days - 1)) for n in range(0, 366 - days, days)]
    estimates = [estimate_span(run.plans, run.stored, *span, watched=watched) for span in spans]
    return outcomes([truth(site, *span) for span in spans], estimates)


def days_of(site: Site, run: Replay, first: date, last: date) -> list[Outcome]:
    return outcomes(truth(site, first, last).days, estimate_days(run.plans, run.stored, first, last))


def report(watching: bool) -> None:
    print(f"\n{'With' if watching else 'Without'} the festivals watched:\n")
    print("| Site | Hours a day | Lden error | Interval | Covered | Shifts | Relearns | Lockdown flagged | Relearnt |")
    print("|---|---|---|---|---|---|---|---|---|")
    years, hours, shorter = [], [], defaultdict(list)
    for number, site in enumerate(sites()):
        watched = festivals(site) if watching else []
        run = replay(site, INSTALLED, END, Policy(audit_phase=number), watched)
        (year,) = spans_of(site, run, 365, watched)
        years.append(year)
        hours.append(np.mean([awake for day, awake in run.hours_awake.items() if day.year == 2019]))
        shorter["A day"] += days_of(site, run, *YEAR)
        for days in (7, 30, 91):
            shorter[f"{days} days"] += spans_of(site, run, days, watched)
        shorter["A day of the lockdown"] += days_of(site, run, LOCKDOWN, END)
        counts = [sum(day.year == 2019 for day in run.dates_of(action)) for action in ("shift", "relearn")]
        after = [
            next((f"{day:%d %b}" for day in run.dates_of(*actions) if day > LOCKDOWN), "no")
            for actions in (("shift", "relearn"), ("relearn",))
        ]
        figures = (
            f"{hours[-1]:.2f} | {year.error_db:+.2f} dB | {year.width_db:.2f} dB | {'yes' if year.covered else 'no'}"
        )
        print(f"| {site.name} | {figures} | {' | '.join(map(str, counts + after))} |", flush=True)
    errors = np.array([year.error_db for year in years])
    print(
        f"\nHours a day: mean {np.mean(hours):.2f}, most {max(hours):.2f}. Annual Lden: median error "
        f"{np.median(np.abs(errors)):.2f} dB, worst {np.abs(errors).max():.2f} dB, mean bias {errors.mean():+.2f} dB, "
        f"covered at {sum(year.covered for year in years)} of {len(years)} sites.\n"
    )
    print("| Span | Spans | Mean error | Bias | Covered | Interval |\n|---|---|---|---|---|---|")
    for span, group in shorter.items():
        errors, widths, covered = np.array([(o.error_db, o.width_db, o.covered) for o in group]).T
        print(
            f"| {span} | {len(errors)} | {np.abs(errors).mean():.2f} dB | {errors.mean():+.2f} dB "
            f"| {covered.mean():.0%} | {widths.mean():.2f} dB |"
        )


def main() -> None:
    report(watching=True)
    report(watching=False)


if __name__ == "__main__":
    main()
