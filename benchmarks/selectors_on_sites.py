"""The six methods as schedule planners: plan on 63 days of each real site, and judge on the next 56."""

import argparse
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.plans import PlanRequest, estimate_days, make_plan
from noisenap_analysis.search import METHODS
from noisenap_analysis.series import Calendar, Series, day_start, local_seconds

NOISE = Path(__file__).parents[2] / "shared/data/noise"
CITIES = {"barcelona": ("Europe/Madrid", "ES-CT"), "dublin": ("Europe/Dublin", "IE")}
STARTS = (date(2018, 2, 22), date(2018, 9, 15), date(2019, 2, 22), date(2019, 9, 1))


def judge(series: Series, calendar: Calendar, start: date, request: PlanRequest) -> list[float]:
    """Hours awake, day type accuracy, mean Lden and Lnight errors, and CPU seconds to plan."""
    first, middle, last = (day_start(start + timedelta(days), series.zone) for days in (0, 63, 119))
    started = time.process_time()
    plan = make_plan(series.between(first, middle), calendar, request)
    seconds = time.process_time() - started
    whole = series.between(middle, last)
    blocks = local_seconds(whole.instants, whole.zone) % 86_400 // (60 * plan.block_minutes)
    heard = {day.date: day for day in estimate_days(plan, whole.without(~np.isin(blocks, plan.blocks)))}
    pairs = [(heard[day.date], day) for day in estimate_days(plan, whole) if day.coverage == 1]
    if len(pairs) < 45:
        raise InputError("too few complete days to judge on")
    rows = [
        (
            got.day_type == got.calendar_type,
            abs((got.lden or 0) - (true.lden or 0)),
            abs((got.lnight or 0) - (true.lnight or 0)),
        )
        for got, true in pairs
    ]
    return [plan.hours_awake, *np.mean(rows, axis=0), seconds]


def main() -> None:
    """Print the comparison."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objective", choices=("levels", "paper"), default="levels")
    objective = parser.parse_args().objective
    if not NOISE.exists():
        print(f"Skipped: {NOISE} is not here.")
        return
    requests = [PlanRequest(objective=objective, method=method) for method in METHODS]  # pyright: ignore
    windows = []
    for path in sorted(NOISE.glob("*.csv")):
        zone, holidays = CITIES[path.name.split("__")[0]]
        series = read_levels(path, ReadOptions(zone)).series
        for start in STARTS:
            try:
                windows.append([judge(series, Calendar(holidays), start, request) for request in requests])
            except InputError as error:
                print(f"Left out {path.stem} from {start}: {error}")
    print(f"\nMeans over {len(windows)} windows, objective `{objective}`.\n")
    print("| Method | Hours awake | Day type | Lden error | Lnight error | CPU s a plan |\n|---|---|---|---|---|---|")
    for method, (hours, right, lden_db, lnight_db, seconds) in zip(METHODS, np.mean(windows, axis=0), strict=True):
        print(f"| {method} | {hours:.1f} | {right:.1%} | {lden_db:.2f} dB | {lnight_db:.2f} dB | {seconds:.2f} |")


if __name__ == "__main__":
    main()
