"""Measuring in full over named dates, such as a complaint's or a festival's."""

from datetime import date, datetime, timedelta
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, Select, delete, insert, select, update

from noisenap.clock import utc
from noisenap.errors import Conflict, NotFound
from noisenap.schedules.states import State, lock_state, read_state
from noisenap.schedules.timeline import asleep_within, runs_since
from noisenap.schedules.versions import refresh
from noisenap.sensors import Sensor, record_change
from noisenap.sensors.models import Line
from noisenap.store import Author, Site
from noisenap.store.tables.schedules import watches
from noisenap_analysis.series import day_start, local_time

MOST_WATCHES_AHEAD = 100
LONGEST_WATCH_DAYS = 366

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2099, 12, 31))]


class NewWatch(BaseModel):
    """Local dates, both included. A past watch marks days that were measured for being special, not as audits."""

    model_config = ConfigDict(extra="forbid")

    first: Day
    last: Day | None = Field(None, description="By default the first")
    reason: Line | None = Field(None, examples=["complaint from the halls of residence"])

    @model_validator(mode="after")
    def _check_dates(self) -> Self:
        if self.last and self.last < self.first:
            raise ValueError(f"the watch ends on {self.last}, before it starts on {self.first}")
        if self.last and (self.last - self.first).days >= LONGEST_WATCH_DAYS:
            raise ValueError(f"a watch lasts {LONGEST_WATCH_DAYS} days at most; for longer, use the mode always-on")
        return self


class Watch(BaseModel):
    """A watch, and whether the sensor will know of it in time."""

    id: int
    first: date
    last: date
    reason: str | None
    author: str
    covered: bool = Field(description="By its own reports, the sensor is awake for what remains of these dates")
    order_arrives_at: datetime | None = Field(description="Its next check-in, while it still lacks the order")
    in_time: bool | None = Field(description="Whether it will have the order by the start; null if unknown")
    message: str


def add_watch(db: Connection, site: Site, sensor: Sensor, new: NewWatch, author: Author) -> Watch:
    """The schedule goes back to its blocks by itself after the last date."""
    state = lock_state(db, site, sensor)
    if len(db.execute(_own(sensor).where(watches.c.last >= state.today)).all()) >= MOST_WATCHES_AHEAD:
        raise Conflict(f"a sensor holds {MOST_WATCHES_AHEAD} coming watches at most; cancel or join some")
    last = new.last or new.first
    values = {"sensor": sensor.key, "first": new.first, "last": last, "reason": new.reason, "author": author.name}
    watch_id = db.execute(insert(watches).returning(watches.c.id), values).scalar_one()
    what = f"watch from {new.first} to {last}" + (f" ({new.reason})" if new.reason else "")
    record_change(db, author, sensor.id, f"ordered a {what}")
    refresh(db, state, author, what)
    return next(watch for watch in list_watches(db, site, sensor) if watch.id == watch_id)


def cancel_watch(db: Connection, site: Site, sensor: Sensor, watch_id: int, author: Author) -> None:
    """One that is under way ends with today, since its days so far were measured as a watch."""
    state, that = lock_state(db, site, sensor), watches.c.id == watch_id
    if (watch := db.execute(_own(sensor).where(that)).first()) is None:
        raise NotFound(f'"{sensor.id}" has no watch {watch_id}', "watch")
    if watch.first <= state.today <= watch.last:
        db.execute(update(watches).where(that), {"last": state.today})
    else:
        db.execute(delete(watches).where(that))
    what = f"cancelled the watch from {watch.first} to {watch.last}"
    record_change(db, author, sensor.id, what)
    refresh(db, state, author, what)


def list_watches(db: Connection, site: Site, sensor: Sensor) -> list[Watch]:
    """The latest dates first."""
    state = read_state(db, site, sensor)
    timeline = runs_since(db, [sensor.key], state.now).get(sensor.key, [])
    found = []
    for row in db.execute(_own(sensor).order_by(watches.c.first.desc(), watches.c.id.desc())).mappings():
        start, end = (day_start(day, sensor.timezone) for day in (row["first"], row["last"] + timedelta(1)))
        sleeps = asleep_within(timeline, max(start, state.now), end)
        found.append(Watch.model_validate({**row, **_outlook(state, sleeps[0][0] if sleeps else None, end)}))
    return found


def _own(sensor: Sensor) -> Select:
    return select(watches).where(watches.c.sensor == sensor.key)


def _outlook(state: State, first_sleep: int | None, end: int) -> dict[str, object]:
    checkin, in_time = state.next_checkin if first_sleep else None, None
    if end <= state.now:
        message = "These dates are past."
    elif first_sleep is None:
        message, in_time = "The sensor will measure these dates in full.", True
    elif checkin is None:
        message = "The sensor gets the order when it next connects; it has not said when that will be."
    else:
        when = f"{local_time(checkin, state.sensor.timezone):%Y-%m-%d %H:%M} local time"
        if checkin < state.now:
            message = f"The sensor gets the order when it next connects, which was due at {when}."
        else:
            in_time = checkin <= first_sleep
            message = f"The sensor gets the order at its next check-in, {when}"
            message += (
                ", in time." if in_time else ". Until then it sleeps as scheduled, so part of the watch is missed."
            )
    return {
        "covered": first_sleep is None,
        "order_arrives_at": checkin and utc(checkin),
        "in_time": in_time,
        "message": message,
    }
