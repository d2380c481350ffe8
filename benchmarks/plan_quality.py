"""Plans scored on the weeks after those they were learnt from, with every sleeping block hidden."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from benchmarks.replay_sites import FOLDER, Site, in_blocks, sites
from noisenap_analysis.estimation import INDICATORS, complete_days
from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.indicators import assess, summarise
from noisenap_analysis.plans import Plan, PlanRequest, between_dates, estimate_days, make_plan
from noisenap_analysis.series import Calendar, Series, daily_curves, energy_mean, without_stuck

TRAINING_DAYS, TEST_DAYS = 63, 56
REFERENCE_STARTS = ("2018-02-22", "2018-09-15", "2019-02-22", "2019-09-01")
# The model's constants were set on these.
TUNING_STARTS = (
    "2018-01-08",
    "2018-04-20",
    "2018-07-25",
    "2018-11-10",
    "2019-01-10",
    "2019-04-25",
    "2019-07-20",
    "2019-11-05",
)
LATE_STARTS = ("2020-06-15", "2020-08-31")
# Every sensor of the 2015 portal export with six weeks or more.
OTHER_SENSORS = ("326", "346", "347", "366", "390", "391", "428")


@dataclass(frozen=True)
class Window:
    calendar: Calendar
    training: Series
    test: Series


def windows(all_sites: list[Site], starts: tuple[str, ...], training_days: int = TRAINING_DAYS) -> Iterator[Window]:
    """Those with enough complete days. A shorter training ends on the same date."""
    for site in all_sites:
        for start in starts:
            split = date.fromisoformat(start) + timedelta(TRAINING_DAYS)
            training = between_dates(site.series, split - timedelta(training_days), split - timedelta(1))
            test = between_dates(site.series, split, split + timedelta(TEST_DAYS - 1))
            if _whole_days(training) >= training_days * 55 // 63 and _whole_days(test) >= 45:
                yield Window(site.calendar, training, test)


def other_sites() -> Iterator[Window]:
    """The first 28 complete days, and all that follow."""
    for sensor in OTHER_SENSORS:
        options = ReadOptions(timezone="Europe/Madrid", sensor=sensor)
        series = read_levels(FOLDER.parent / "exports" / "barcelona-portal.csv", options).series
        curves = daily_curves(series, 60)
        split = curves.dates[complete_days(curves)][28].item()
        training = between_dates(series, curves.dates[0].item(), split - timedelta(1))
        yield Window(Calendar("ES-CT"), training, between_dates(series, split, curves.dates[-1].item()))


def in_half_hours(site: Site) -> Site:
    """Simulated: each real hour split along its trend, with heavy-tailed scatter, into halves that keep its energy."""
    hourly_db = site.series.leq_db
    slope_db = np.nan_to_num(np.gradient(hourly_db))
    apart_db = slope_db / 4 + 0.5 * np.random.default_rng(0).standard_t(4, len(hourly_db))
    halves_db = np.column_stack([-apart_db, apart_db])
    halves_db += (hourly_db - energy_mean(halves_db, axis=1))[:, None]
    return replace(site, series=Series(site.series.start, 1800, site.series.zone, halves_db.ravel()))


def score(window: Window, plan: Plan) -> dict[str, float]:
    """Means over the test days that have a level in every block."""
    test = window.test
    curves = daily_curves(without_stuck(test), plan.block_minutes)
    whole = set(curves.dates[~np.isnan(curves.leq_db).any(axis=1)].tolist())
    truths = [day for day in summarise(assess(test)).days if day.date in whole]
    asleep = test.without(~in_blocks(test, plan.blocks, plan.block_minutes))
    days = [day for day in estimate_days(plan, asleep) if day.date in whole]
    scores = {"hours": plan.hours_awake, "type": np.mean([not day.unusual for day in days])}
    for name in INDICATORS:
        true_db = np.array([getattr(day, name) for day in truths])
        level, low, high = np.array([[getattr(day, name + end) for end in ("", "_low", "_high")] for day in days]).T
        scores[name] = np.abs(level - true_db).mean()
        scores[f"{name} covered"] = ((low <= true_db) & (true_db <= high)).mean()
        scores[f"{name} width"] = (high - low).mean()
    return scores | {"quoted": plan.quality.lden_error_db}


def _whole_days(series: Series) -> int:
    return int((~np.isnan(daily_curves(series, 60).leq_db)).all(axis=1).sum())


def main() -> None:
    real = sites()
    reference = list(windows(real, REFERENCE_STARTS))
    default, evenly = PlanRequest(), PlanRequest(blocks=[4, 12, 20])
    cases = {
        "Reference windows": (reference, default),
        "The same, evenly spaced": (reference, evenly),
        "The same, 28 days' learning": (list(windows(real, REFERENCE_STARTS, 28)), default),
        "The same, 48 simulated blocks": (
            list(windows([in_half_hours(site) for site in real], REFERENCE_STARTS)),
            default,
        ),
        "Tuning windows": (list(windows(real, TUNING_STARTS)), default),
        "Second half of 2020": (list(windows(real, LATE_STARTS)), default),
        "Seven other sites, 28 days' learning": (list(other_sites()), default),
    }
    print("| Case | Windows | Hours | Day type | Lden error | Quoted | Lnight error | Lden covered | Width |")
    print("|---|---|---|---|---|---|---|---|---|")
    means = {}
    for case, (group, request) in cases.items():
        scores = [score(window, make_plan(window.training, window.calendar, request)) for window in group]
        means[case] = mean = {name: np.mean([one[name] for one in scores]) for name in scores[0]}
        print(
            f"| {case} | {len(group)} | {mean['hours']:.1f} | {mean['type']:.1%} | {mean['lden']:.2f} dB "
            f"| {mean['quoted']:.2f} dB | {mean['lnight']:.2f} dB | {mean['lden covered']:.0%} "
            f"| {mean['lden width']:.1f} dB |",
            flush=True,
        )
    print("\n| Reference windows | Error | Covered | Width |\n|---|---|---|---|")
    mean = means["Reference windows"]
    for name in INDICATORS:
        covered, width_db = mean[f"{name} covered"], mean[f"{name} width"]
        print(f"| {name.capitalize()} | {mean[name]:.2f} dB | {covered:.0%} | {width_db:.1f} dB |")


if __name__ == "__main__":
    main()
