"""CPU time of planning and estimating on one thread, on simulated minutes built from a real site's hours.

No peer derives a duty cycle from data. The baseline for a plan is scikit-learn's forward selection of as many blocks
by a cross-validated regression of Lden; that for estimates, its iterative imputer filling the sleeping blocks.
"""

import time
import warnings
from collections.abc import Callable
from datetime import date
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.replay_sites import in_blocks, sites
from noisenap_analysis.estimation import complete_days
from noisenap_analysis.plans import (
    Life,
    PlanRequest,
    Policy,
    between_dates,
    estimate_days,
    estimate_span,
    make_plan,
    review,
)
from noisenap_analysis.series import Series, daily_curves, energy_mean


def cpu_s(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        with threadpool_limits(1):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return min(times)


def forward_selection(series: Series) -> None:
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import Ridge

    levels_db = daily_curves(series, 30).leq_db
    levels_db = levels_db[~np.isnan(levels_db).any(axis=1)]
    lden_db = energy_mean(levels_db + np.repeat([10, 0, 5, 10], [14, 24, 8, 2]), axis=1)
    SequentialFeatureSelector(Ridge(), n_features_to_select=6, cv=4).fit(levels_db, lden_db)  # pyright: ignore[reportArgumentType]


def imputation(training: Series, asleep: Series) -> None:
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    curves = daily_curves(training, 30)
    with warnings.catch_warnings(action="ignore"):
        IterativeImputer().fit(curves.leq_db[complete_days(curves)]).transform(daily_curves(asleep, 30).leq_db)


def main() -> None:
    site = next(site for site in sites() if site.name == "general-mitre")
    levels_db = np.repeat(site.series.leq_db, 60)
    levels_db += np.random.default_rng(0).normal(0, 2.5, len(levels_db))
    minutes = Series(site.series.start, 60, site.series.zone, levels_db)
    weeks = between_dates(minutes, date(2018, 9, 15), date(2018, 11, 16))
    year = between_dates(minutes, date(2019, 1, 1), date(2019, 12, 31))
    plan = make_plan(weeks, site.calendar)
    asleep = year.without(~in_blocks(year, plan.blocks, plan.block_minutes))
    decade = Series(asleep.start, 60, asleep.zone, np.tile(asleep.leq_db, 10))
    planning = partial(make_plan, weeks, site.calendar)
    read_levels, life = partial(between_dates, asleep), Life(next_plan=date.max)
    cases = {
        "Plan, nine weeks": (planning, partial(forward_selection, weeks)),
        "Plan, a year": (partial(make_plan, year, site.calendar), partial(forward_selection, year)),
        "Plan, 15-minute blocks": (partial(planning, PlanRequest(block_minutes=15)), None),
        "Plan, 12 hours awake": (partial(planning, PlanRequest(budget_hours=12)), None),
        "Plan, Lden within 0.1 dB": (partial(planning, PlanRequest(target_error_db=0.1)), None),
        "Plan, the paper's objective": (partial(planning, PlanRequest(objective="paper")), None),
        "Assess given blocks": (partial(planning, PlanRequest(blocks=[16, 17])), None),
        "Estimate a year's days": (partial(estimate_days, plan, asleep), partial(imputation, weeks, asleep)),
        "The same, always awake": (partial(estimate_days, plan, year), None),
        "Estimate a year as one span": (partial(estimate_span, plan, asleep), None),
        "Estimate ten years' days": (partial(estimate_days, plan, decade), None),
        "A day's review": (partial(review, read_levels, date(2019, 6, 1), plan, life, Policy(), site.calendar), None),
    }
    print("| Case | noisenap | scikit-learn | Ratio |\n|---|---|---|---|")
    for case, (ours, peer) in cases.items():
        own_s, peer_s = cpu_s(ours), peer and cpu_s(peer, 2)
        beside = f"{peer_s * 1000:,.0f} ms | {peer_s / own_s:.1f}x" if peer_s else "- | -"
        print(f"| {case} | {own_s * 1000:,.0f} ms | {beside} |", flush=True)


if __name__ == "__main__":
    main()
