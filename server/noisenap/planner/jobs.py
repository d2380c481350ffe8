"""Jobs, as users see them."""

from collections import Counter, defaultdict
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, func, select

from noisenap.clock import utc
from noisenap.errors import NotFound
from noisenap.sensors import Sensor
from noisenap.store import among
from noisenap.store.tables.schedules import jobs
from noisenap.store.tables.sensors import sensors
from noisenap_analysis.plans import Quality

PLAN_PRIORITY, FLEET_PRIORITY, REVIEW_PRIORITY = range(3)
PENDING = ("queued", "running")


class Result(BaseModel):
    """What a job came to."""

    error: str | None = Field(default=None, description="Why it failed")
    plan_id: int | None = None
    block_minutes: int | None = None
    blocks: list[int] | None = None
    times: list[str] | None = None
    quality: Quality | None = None
    pushed: bool = False
    withheld: str | None = Field(default=None, description="Why a plan that was not a preview was not pushed")


class Job(Result):
    """A plan that was asked for, a fleet's plans, or a sensor's daily review."""

    id: int
    kind: Literal["plan", "fleet", "review"]
    state: Literal["queued", "running", "done", "failed"]
    sensor_id: str | None
    fleet_job: int | None = Field(description="The job that this one is part of")
    author: str
    created_at: datetime
    finished_at: datetime | None
    attempts: int
    counts: dict[str, int] | None = Field(default=None, description="How many of a fleet's jobs are in each state")


def get_job(db: Connection, job_id: int) -> Job:
    """The job of that id."""
    if found := _jobs(db, [jobs.c.id == job_id], 1):
        return found[0]
    raise NotFound(f"there is no job {job_id}; finished reviews, and other jobs after a month, are forgotten", "job")


def list_jobs(
    db: Connection,
    sensor: Sensor | None = None,
    fleet_job: int | None = None,
    pending: bool = False,
    before: int | None = None,
    limit: int = 100,
) -> list[Job]:
    """The newest first. A fleet's job is pending through its parts."""
    conditions: list[ColumnElement[bool]] = [jobs.c.state.in_(PENDING)] if pending else []
    if sensor:
        conditions.append(jobs.c.sensor == sensor.key)
    if fleet_job is not None:
        conditions.append(jobs.c.fleet_job == fleet_job)
    if before is not None:
        conditions.append(jobs.c.id < before)
    return _jobs(db, conditions, limit)


def _jobs(db: Connection, conditions: list[ColumnElement[bool]], limit: int) -> list[Job]:
    query = select(jobs, sensors.c.id.label("sensor_id")).outerjoin_from(jobs, sensors).where(*conditions)
    rows = [dict(row) for row in db.execute(query.order_by(jobs.c.id.desc()).limit(limit)).mappings()]
    if fleets := {row["id"]: row for row in rows if row["kind"] == "fleet"}:
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        parts = select(jobs.c.fleet_job, jobs.c.state, func.count(), func.max(jobs.c.finished_at))
        parts = parts.where(among(db, jobs.c.fleet_job, fleets)).group_by(jobs.c.fleet_job, jobs.c.state)
        for job_id, state, count, finished_at in db.execute(parts):
            counts[job_id][state] = count
            fleets[job_id]["finished_at"] = max(finished_at or 0, fleets[job_id]["finished_at"] or 0)
        for job_id, row in fleets.items():
            row |= {"counts": counts[job_id], "state": _fleet_state(counts[job_id])}
    return [
        Job.model_validate(
            row
            | (row["result"] or {})
            | {"created_at": utc(row["created_at"])}
            | {"finished_at": utc(row["finished_at"]) if row["finished_at"] and row["state"] not in PENDING else None}
        )
        for row in rows
    ]


def _fleet_state(counts: Counter[str]) -> str:
    if counts["queued"] or counts["running"]:
        return "queued" if counts["queued"] == counts.total() else "running"
    return "done" if counts["done"] or not counts["failed"] else "failed"
