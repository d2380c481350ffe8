"""Asking the planner for plans."""

from datetime import date
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator
from sqlalchemy import Connection, insert

from noisenap.errors import NotFound
from noisenap.planner.jobs import FLEET_PRIORITY, PLAN_PRIORITY, Job, get_job
from noisenap.schedules.orders import set_policy
from noisenap.schedules.planning import SEARCH_FIELDS, Overrides, changed_request
from noisenap.schedules.states import lock_state, read_state
from noisenap.schedules.watches import Day
from noisenap.sensors import Sensor, list_sensors
from noisenap.sensors.models import ID_PATTERN, Line
from noisenap.store import Author, Site
from noisenap.store.tables.schedules import jobs
from noisenap_analysis.plans import PlanRequest, Policy


class PlanOrder(PlanRequest):
    """Whatever is left out is taken from the sensor's settings. A plan over the Lden limit is stored, not pushed."""

    model_config = ConfigDict(populate_by_name=True, json_schema_extra={"examples": [{"budget_hours": 3}]})

    push: bool | None = Field(None, description="False previews. By default, push if the sensor's mode is auto")
    first: Day | None = Field(None, alias="from", description="The first local date to learn from")
    end: Day | None = Field(None, alias="to", description="The first local date not to learn from")

    @model_validator(mode="after")
    def _check_dates(self) -> Self:
        if (self.end or date.max) <= (self.first or date.min):
            raise ValueError("`to` must come after `from`")
        return self

    @property
    def changes(self) -> Overrides:
        """The parts of a request that were given."""
        return self.model_dump(mode="json", include=set(PlanRequest.model_fields), exclude_unset=True)


class FleetOrder(PlanOrder):
    """The same order for many sensors: by default, all that are not revoked."""

    sensors: list[Annotated[str, Field(pattern=ID_PATTERN)]] | None = Field(None, max_length=100_000)
    tag: Line | None = Field(None, description="Only sensors with this tag")


def order_plan(db: Connection, site: Site, sensor: Sensor, order: PlanOrder, author: Author) -> Job:
    """Queue one plan, ahead of fleets and reviews."""
    changed_request(read_state(db, site, sensor).policy.request, order.changes)
    row = _job(order, author) | {"sensor": sensor.key, "priority": PLAN_PRIORITY}
    return get_job(db, db.execute(insert(jobs).returning(jobs.c.id), row).scalar_one())


def order_fleet(db: Connection, order: FleetOrder, author: Author) -> Job:
    """Queue a plan for each sensor, under one job that counts them."""
    chosen = list_sensors(db, ids=order.sensors)
    if unknown := set(order.sensors or ()) - {sensor.id for sensor in chosen}:
        raise NotFound(f'there is no sensor "{min(unknown)}"; `noisenap sensor list` shows them', "sensors")
    keys = [s.key for s in chosen if (order.sensors or not s.revoked) and (order.tag is None or order.tag in s.tags)]
    if not keys:
        raise NotFound("no sensor matches, so there is nothing to plan", "tag" if order.tag else "sensors")
    row = _job(order, author) | {"priority": FLEET_PRIORITY}
    fleet_job = db.execute(insert(jobs).returning(jobs.c.id), row | {"kind": "fleet", "state": "fleet"}).scalar_one()
    db.execute(insert(jobs), [row | {"sensor": key, "fleet_job": fleet_job} for key in keys])
    return get_job(db, fleet_job)


def change_policy(db: Connection, site: Site, sensor: Sensor, changes: Policy | None, author: Author) -> Policy:
    """Change the settings given, or with None reset them all. A sensor asleep on a plan is replanned to suit them."""
    before = lock_state(db, site, sensor)
    after = set_policy(db, site, before, changes, author).policy
    fields = SEARCH_FIELDS | ({"power", "audit_every_days"} if after.request.battery_days else set())
    asks_otherwise = before.policy.request.model_dump(include=fields) != after.request.model_dump(include=fields)
    if asks_otherwise and before.mode == "auto" and before.wire.blocks:
        order_plan(db, site, sensor, PlanOrder.model_validate({}), author)
    return after


def _job(order: PlanOrder, author: Author) -> dict[str, Any]:
    given = order.model_dump(mode="json", include=set(PlanOrder.model_fields), exclude_unset=True)
    return {"kind": "plan", "state": "queued", "order": given, "author": author.name, "created_at": author.at}
