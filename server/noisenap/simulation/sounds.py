"""What simulated meters hear: a generated campus, or a real series replayed."""

from dataclasses import dataclass

import numpy as np

from noisenap_analysis.series import Calendar, Series, energy_mean, local_seconds, to_db, to_energy

# A bump of sound: the hour of its peak, its width in hours, and its level on a working day, a Saturday and a holiday.
Source = tuple[float, float, tuple[float, float, float]]


@dataclass(frozen=True)
class Place:
    """An invented spot on an invented campus."""

    id: str
    name: str
    latitude: float
    longitude: float
    floor_db: float
    sources: tuple[Source, ...]


CAMPUS = (
    Place(
        "main-gate",
        "Main gate",
        41.3872,
        2.1135,
        50,
        ((8.3, 1.1, (68, 56, 50)), (14, 3.5, (64, 63, 59)), (18.5, 1.6, (66, 61, 60)), (1, 1.5, (45, 54, 56))),
    ),
    Place(
        "library",
        "Library entrance",
        41.3889,
        2.1121,
        41,
        ((9, 0.9, (58, 46, 38)), (12, 1.8, (60, 56, 47)), (17.5, 2.2, (58, 49, 48))),
    ),
    Place(
        "residence",
        "Student residence",
        41.3902,
        2.1158,
        42,
        ((7.8, 0.8, (56, 42, 38)), (14.5, 3, (51, 54, 53)), (21.5, 1.5, (53, 58, 52)), (1.5, 1.3, (40, 54, 58))),
    ),
)


def generated(place: Place, start: int, days: int, zone: str, calendar: Calendar, seed: int) -> Series:
    """Minutes with the place's daily pattern, and a level that wanders from day to day and from hour to hour."""
    random = np.random.default_rng(seed)
    size = days * 1440
    local = local_seconds(start + 60 * np.arange(size), zone)
    hour = local % 86_400 / 3600
    dates, day = np.unique(local // 86_400, return_inverse=True)
    day_type = calendar.types(dates.astype("datetime64[D]"))[day]
    energy = np.full(size, to_energy(place.floor_db))
    for peak, width, levels_db in place.sources:
        distance = (hour - peak + 12) % 24 - 12
        energy += to_energy(levels_db)[day_type] * np.exp(-0.5 * (distance / width) ** 2)
    leq_db = to_db(energy) + random.normal(0, 1.5, size)
    for every, spread_db in ((1440, 1.2), (120, 0.9)):
        knots = np.arange(0, size + every, every)
        leq_db += np.interp(np.arange(size), knots, random.normal(0, spread_db, len(knots)))
    return Series(start, 60, zone, leq_db, leq_db + random.gamma(3, 2.5, size))


def replayed(series: Series, seed: int) -> Series:
    """The series in minutes. A coarser one gets seeded variation that keeps each interval's energy."""
    if series.step <= 60:
        return series.coarsened(60)
    variation = np.random.default_rng(seed).normal(0, 1.5, (len(series), series.step // 60))
    leq_db = series.leq_db[:, None] + variation - energy_mean(variation, axis=1)[:, None]
    return Series(series.start, 60, series.zone, leq_db.ravel())
