"""What is modelled and not measured: sleeping hours' levels, and energy."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from noisenap import schedules
from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.errors import Conflict
from noisenap.schedules import Estimates
from noisenap.schedules.history import stored_dates
from noisenap.schedules.watches import Day
from noisenap_analysis.energy import Energy

router = APIRouter(prefix="/sensors/{id}", tags=["estimates"])

DEFAULT_DAYS = 30


@router.get("/estimates")
def estimates(
    sensor: CurrentSensor,
    site: CurrentSite,
    first: Annotated[
        Day | None, Query(alias="from", description="A local date; by default 30 days before `to`.")
    ] = None,
    end: Annotated[Day | None, Query(alias="to", description="Exclusive; by default, after the last level.")] = None,
) -> Estimates:
    """Each day's indicators and the whole span's, with 90% intervals, and the days that sounded unusual."""
    with site.database.read() as db:
        stored = stored_dates(db, sensor)
        last = end - timedelta(days=1) if end else stored and stored[1]
        found = last and schedules.estimate(
            db, sensor, first or last - timedelta(days=DEFAULT_DAYS - 1), last, site.clock.now()
        )
    if not found:
        raise Conflict(f'"{sensor.id}" needs a plan, and levels on dates that are over, for an estimate')
    return found


@router.get("/energy")
def energy(sensor: CurrentSensor, site: CurrentSite) -> Energy:
    """Modelled charge a day and battery life, always awake and on the schedule, and what learning costs."""
    with site.database.read() as db:
        return schedules.sensor_energy(db, site, sensor)
