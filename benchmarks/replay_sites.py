"""The eleven real sites that the planning benchmarks use."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.files import ReadOptions, read_levels
from noisenap_analysis.series import Calendar, Series, local_seconds
from noisenap_analysis.series.localtime import DAY_S

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "noise"
CITIES = {"barcelona": ("Europe/Madrid", "ES-CT"), "dublin": ("Europe/Dublin", "IE")}


@dataclass(frozen=True)
class Site:
    city: str
    name: str
    series: Series
    calendar: Calendar


def sites() -> list[Site]:
    """Hourly levels for 2018 to 2020."""
    found = []
    for path in sorted(FOLDER.glob("*.csv")):
        city, name = path.stem.split("__")
        zone, holidays = CITIES[city]
        series = read_levels(path, ReadOptions(timezone=zone)).series
        found.append(Site(city, name.lstrip("0123456789-"), series, Calendar(holidays)))
    if not found:
        raise SystemExit("skipped: ../shared/data/noise is not here")
    return found


def in_blocks(series: Series, blocks: list[int], block_minutes: int) -> NDArray[np.bool_]:
    """True for the levels that a sensor with those blocks would measure."""
    return np.isin(local_seconds(series.instants, series.zone) % DAY_S // (block_minutes * 60), blocks)
