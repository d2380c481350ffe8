"""The charge that sleeping saved over a span."""

from dataclasses import dataclass

from sqlalchemy import Connection

from noisenap import schedules
from noisenap.levels import stored_span
from noisenap.schedules.timeline import asleep_within, runs_since
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap_analysis.energy import Energy, energy_use
from noisenap_analysis.series.localtime import DAY_S


@dataclass(frozen=True)
class Saving:
    """Modelled, over the part of the span in which the sensor was at work. `energy` is of its present schedule."""

    always_on_mah: float
    saved_mah: float
    energy: Energy


def saving(db: Connection, site: Site, sensor: Sensor, start: int, end: int) -> Saving:
    """Each hour asleep saves its share of what a day saves under the schedule that the sensor ran then."""
    energy = schedules.sensor_energy(db, site, sensor)
    first, last = stored_span(db, sensor) or (start, start)
    start, end = max(start, first), min(end, last)
    saved_mah = 0.0
    for run in runs_since(db, [sensor.key], start).get(sensor.key, []):
        if asleep_s := sum(until - since for since, until in asleep_within([run], start, end)):
            day = energy_use(energy.power, *run.wire.awake, audit_every_days=0)
            days = asleep_s / 3600 / (24 - run.wire.awake.hours_awake)
            saved_mah += days * (day.always_on.mah_per_day - day.scheduled.mah_per_day)
    return Saving(round(energy.always_on.mah_per_day * max(end - start, 0) / DAY_S), round(saved_mah), energy)
