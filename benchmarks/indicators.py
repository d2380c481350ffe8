"""Reading level files and computing indicators, against noisemonitor: agreement, speed and growth."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.indicators import Indicators, assess, summarise

REAL_FILE = Path(__file__).resolve().parents[2] / "shared/data/exports/minute-levels.csv"


def write_minutes(path: Path, days: int) -> Path:
    """Simulated minutes with a daily cycle, in UTC, up to the end of 2025."""
    minutes = np.arange(-days * 1440, 0)
    levels = 58 - 8 * np.cos(minutes * 2 * np.pi / 1440) + np.random.default_rng(days).normal(0, 3, len(minutes))
    with path.open("w") as file:
        file.write("timestamp,laeq\n")
        for first in range(0, len(minutes), 100_000):
            part = slice(first, first + 100_000)
            stamps = np.datetime_as_string(np.datetime64("2026-01-01T00:00") + minutes[part], "s").tolist()
            file.writelines(map("{},{:.1f}\n".format, stamps, levels[part].tolist()))
    return path


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _peer_load(path: Path) -> Any:
    import noisemonitor  # pyright: ignore[reportMissingImports]

    return noisemonitor.load(str(path), datetimeindex=0, valueindexes=1)


def _peer_figures(table: Any) -> tuple[dict[str, float], Any]:
    from noisemonitor import summary  # pyright: ignore[reportMissingImports]

    whole = {**summary.leq(table, 0, 24).iloc[0], **summary.lden(table).iloc[0]}
    return whole, summary.periodic(table, "D", values=True)


def _largest_difference(ours: Indicators, whole: dict[str, float], days: Any) -> tuple[float, int]:
    pairs = [(getattr(ours, name.lower()), value) for name, value in whole.items()]
    for day, (_, theirs) in zip(ours.days, days.iterrows(), strict=True):
        pairs += [(getattr(day, name.lower()), value) for name, value in theirs.items()]
    differences = [abs(own - other) for own, other in pairs if own is not None]
    return max(differences), len(differences)


def _row(label: str, peer: str, ours: float, theirs: float) -> None:
    print(f"| {label} | {ours * 1000:,.1f} ms | {peer} | {theirs * 1000:,.0f} ms | {theirs / ours:.1f} |")


def _against_peer(label: str, path: Path) -> None:
    import pandas as pd

    tables = []
    peer_reading = best_seconds(lambda: tables.append(_peer_load(path)), 1 if path.stat().st_size > 10**7 else 3)
    reading, series = best_seconds(lambda: read_levels(path), 5), read_levels(path).series
    computing = best_seconds(lambda: summarise(assess(series)), 7), best_seconds(lambda: _peer_figures(tables[0]))
    _row(f"{label}: indicators, whole and daily", "noisemonitor", *computing)
    _row(f"{label}: reading the file", "noisemonitor", reading, peer_reading)
    told = best_seconds(lambda: pd.read_csv(path, index_col=0, parse_dates=True, date_format="ISO8601"), 5)
    _row(f"{label}: reading the file", "pandas, told the layout", reading, told)


def main() -> None:
    warnings.simplefilter("ignore")  # noisemonitor warns about percentiles of minutes
    with tempfile.TemporaryDirectory() as folder:
        paths = {days: write_minutes(Path(folder, f"{days}.csv"), days) for days in (1, 365, 1095, 3650)}
        print("| Minutes | noisenap | Peer | Its time | Times faster |\n|---|---|---|---|---|")
        _against_peer("A simulated day", paths[1])
        if REAL_FILE.exists():
            _against_peer("minute-levels.csv", REAL_FILE)
        _against_peer("A simulated year", paths[365])

        print("\n| Years | Reading, a year | Indicators, a year |\n|---|---|---|")
        options = ReadOptions(timezone="UTC")
        for days in (365, 1095, 3650):
            series = read_levels(paths[days], options).series
            reading = best_seconds(lambda days=days: read_levels(paths[days], options), 2)
            computing = best_seconds(lambda series=series: summarise(assess(series)))
            print(f"| {days // 365} | {reading * 365_000 / days:.0f} ms | {computing * 365_000 / days:.1f} ms |")

    if REAL_FILE.exists():
        ours = summarise(assess(read_levels(REAL_FILE).series))
        largest, count = _largest_difference(ours, *_peer_figures(_peer_load(REAL_FILE)))
        print(f"\nOn minute-levels.csv, {count} figures differ from noisemonitor's by at most {largest:.2f} dB.")


if __name__ == "__main__":
    main()
