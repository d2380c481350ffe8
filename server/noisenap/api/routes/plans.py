"""Asking for plans, following their jobs, and reading them."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from noisenap import planner, schedules
from noisenap.api.context import CurrentAuthor, CurrentSensor, CurrentSite
from noisenap.api.gate import API_PREFIX
from noisenap.api.paging import Before, Limit, Page, page_of
from noisenap.planner import FleetOrder, Job, PlanOrder
from noisenap.schedules import Evaluation, PlanSummary, StoredPlan

router = APIRouter(tags=["plans"])

Number = Annotated[int, Path(ge=1, lt=2**31)]
Pending = Annotated[bool, Query(description="Only those that are queued or running.")]


@router.post("/sensors/{id}/plans", status_code=202)
def order_plan(
    response: Response, sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor, order: PlanOrder | None = None
) -> Job:
    """Plan this sensor in the background. Poll the job at `Location`."""
    with site.database.write() as db:
        return _located(response, planner.order_plan(db, site, sensor, order or PlanOrder.checked({}), author))


@router.post("/plans", status_code=202)
def order_fleet(response: Response, site: CurrentSite, author: CurrentAuthor, order: FleetOrder | None = None) -> Job:
    """Plan a whole fleet. The job counts its parts, and `/jobs?fleet_job=` lists them."""
    with site.database.write() as db:
        return _located(response, planner.order_fleet(db, order or FleetOrder.checked({}), author))


@router.get("/sensors/{id}/plans")
def list_plans(
    request: Request, sensor: CurrentSensor, site: CurrentSite, before: Before = None, limit: Limit = 100
) -> Page[PlanSummary]:
    """The sensor's plans, pushed or not, newest first."""
    with site.database.read() as db:
        found = schedules.list_plans(db, sensor, before, limit + 1)
    return page_of(request, found, limit, "before", lambda item: item.id)


@router.get("/plans/{plan}")
def get_plan(plan: Number, site: CurrentSite) -> StoredPlan:
    """A plan with its baselines, its trade-off curve, its energy and its model."""
    with site.database.read() as db:
        return schedules.get_plan(db, plan)


@router.get("/sensors/{id}/evaluation")
def evaluate_blocks(
    sensor: CurrentSensor,
    site: CurrentSite,
    blocks: Annotated[list[int], Query(min_length=1, max_length=144, description="Repeat it for each block.")],
    block_minutes: int = 30,
) -> Evaluation:
    """How blocks chosen by hand would do on unseen days. Nothing is stored or pushed."""
    with site.database.read() as db:
        return schedules.evaluate_blocks(db, site, sensor, blocks, block_minutes)


@router.get("/jobs")
def list_jobs(
    request: Request,
    site: CurrentSite,
    fleet_job: Annotated[int | None, Query(ge=1, lt=2**31, description="Only the parts of this job.")] = None,
    pending: Pending = False,
    before: Before = None,
    limit: Limit = 100,
) -> Page[Job]:
    """The planner's jobs, newest first."""
    with site.database.read() as db:
        found = planner.list_jobs(db, None, fleet_job, pending, before, limit + 1)
    return page_of(request, found, limit, "before", lambda item: item.id)


@router.get("/sensors/{id}/jobs")
def list_sensor_jobs(
    request: Request,
    sensor: CurrentSensor,
    site: CurrentSite,
    pending: Pending = False,
    before: Before = None,
    limit: Limit = 100,
) -> Page[Job]:
    """One sensor's jobs, newest first."""
    with site.database.read() as db:
        found = planner.list_jobs(db, sensor, None, pending, before, limit + 1)
    return page_of(request, found, limit, "before", lambda item: item.id)


@router.get("/jobs/{job}")
def get_job(job: Number, site: CurrentSite) -> Job:
    """A job's state and, once it is done, its plan and whether that was pushed."""
    with site.database.read() as db:
        return planner.get_job(db, job)


def _located(response: Response, job: Job) -> Job:
    response.headers["Location"] = f"{API_PREFIX}/jobs/{job.id}"
    return job
