"""Stored plans, and whose model was in force on which dates."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, delete, insert, select

from noisenap.clock import utc
from noisenap.errors import NotFound
from noisenap.schedules.places import Places, read_places
from noisenap.schedules.wire import DateSpan
from noisenap.sensors import Sensor
from noisenap.store import Author
from noisenap.store.tables.schedules import plans, plans_in_force
from noisenap.store.tables.sensors import sensors
from noisenap_analysis.plans import Plan, PlanRequest, Quality, load_plan
from noisenap_analysis.plans.plan import Training
from noisenap_analysis.plans.stretches import serving

in_force = plans_in_force.c


class PlanSummary(BaseModel):
    """A plan without its model."""

    id: int
    sensor_id: str
    created_at: datetime
    author: str
    objective: Literal["levels", "paper", "manual"]
    method: str | None
    timezone: str
    block_minutes: int
    blocks: list[int]
    times: list[str]
    hours_awake: float
    provisional: bool = Field(description="Learnt elsewhere or from imported history, so its quality may not hold here")
    quality: Quality
    trained: Training
    notes: list[str]


class StoredPlan(PlanSummary):
    """A plan in full. `plan` is what `noisenap estimate` reads."""

    request: PlanRequest
    plan: Plan


def store_plan(db: Connection, sensor: Sensor, plan: Plan, request: PlanRequest, author: Author) -> int:
    """Its id."""
    values = {
        "sensor": sensor.key,
        "created_at": author.at,
        "author": author.name,
        "request": request.model_dump(mode="json", exclude_defaults=True),
        "summary": plan.model_dump(mode="json", include=set(PlanSummary.model_fields)),
        "plan": plan.model_dump_json(),
    }
    return db.execute(insert(plans).returning(plans.c.id), values).scalar_one()


def get_plan(db: Connection, plan_id: int) -> StoredPlan:
    """The plan of that id, whichever sensor's it is."""
    row = db.execute(_SUMMARIES.add_columns(plans.c.request, plans.c.plan).where(plans.c.id == plan_id)).first()
    if row is None:
        raise NotFound(f"there is no plan {plan_id}; GET /sensors/{{id}}/plans lists a sensor's", "plan")
    return StoredPlan(**dict(_summary(row)), request=row.request, plan=load_plan(row.plan))


def plan_summary(db: Connection, plan_id: int) -> PlanSummary:
    """Of a plan that exists."""
    return _summary(db.execute(_SUMMARIES.where(plans.c.id == plan_id)).one())


def list_plans(db: Connection, sensor: Sensor, before: int | None = None, limit: int = 100) -> list[PlanSummary]:
    """Pushed or not, the newest first."""
    query = _SUMMARIES.where(plans.c.sensor == sensor.key).order_by(plans.c.id.desc()).limit(limit)
    return [_summary(row) for row in db.execute(query if before is None else query.where(plans.c.id < before))]


def put_in_force(db: Connection, sensor: Sensor, plan_id: int, since: date) -> None:
    """Estimate the days from that date on with this plan's model."""
    db.execute(delete(plans_in_force).where(in_force.sensor == sensor.key, in_force.since >= since))
    db.execute(insert(plans_in_force), {"sensor": sensor.key, "since": since, "plan_id": plan_id})


def current_plan_id(db: Connection, sensor: Sensor) -> int | None:
    """The plan that was last put in force."""
    return db.scalar(select(in_force.plan_id).where(in_force.sensor == sensor.key).order_by(in_force.since.desc()))


def fitting_plan(db: Connection, sensor: Sensor, places: Places, day: date) -> StoredPlan | None:
    """The plan that was last put in force, unless it is of another place or zone than the sensor's on that date."""
    query = select(in_force.since, in_force.plan_id).where(in_force.sensor == sensor.key)
    if (row := db.execute(query.order_by(in_force.since.desc())).first()) is None:
        return None
    stored = get_plan(db, row.plan_id)
    return stored if places.fits(stored, row.since, day) else None


def plans_between(
    db: Connection, sensor: Sensor, first: date, last: date
) -> tuple[list[tuple[date, Plan]], list[DateSpan]]:
    """Those in force on any of these dates, each with its first date; and the dates at places that have no plan.

    The earliest plan of a place also serves the earlier dates there.
    """
    query = _SUMMARIES.add_columns(in_force.since).join(plans_in_force, in_force.plan_id == plans.c.id)
    places, learnt = read_places(db, sensor), dict[DateSpan, list[tuple[date, int]]]()
    for row in db.execute(query.where(in_force.sensor == sensor.key).order_by(in_force.since)):
        if place := places.of(_summary(row), row.since):
            own = learnt.setdefault(place, [])
            if (since := row.since if own else place[0]) <= place[1]:
                own.append((max(since, place[0]), row.id))
    used = serving(sorted(pair for own in learnt.values() for pair in own), first, last)
    texts = dict(db.execute(select(plans.c.id, plans.c.plan).where(plans.c.id.in_(id_ for _, id_ in used))).all())
    unfit = [place for place in map(places.around, [date.min, *places.moves]) if place not in learnt]
    return [(since, load_plan(texts[plan_id])) for since, plan_id in used], unfit


_SUMMARIES = select(*plans.c["id", "created_at", "author", "summary"], sensors.c.id.label("sensor_id")).join_from(
    plans, sensors
)


def _summary(row: Row) -> PlanSummary:
    return PlanSummary(
        id=row.id, sensor_id=row.sensor_id, created_at=utc(row.created_at), author=row.author, **row.summary
    )
