"""Sensors' schedules, their history and settings, and watches."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Request

from noisenap import planner, schedules
from noisenap.api.context import CurrentAuthor, CurrentSensor, CurrentSite
from noisenap.api.paging import Before, Limit, Page, page_of
from noisenap.schedules import Mode, NewWatch, Schedule, ScheduleOrder, Version, Watch
from noisenap_analysis.plans import Policy

router = APIRouter(prefix="/sensors/{id}", tags=["schedules"])


@router.get("/schedule")
def get_schedule(sensor: CurrentSensor, site: CurrentSite) -> Schedule:
    """The wanted schedule, whether the sensor has confirmed it, and its plan's quality on unseen days."""
    with site.database.read() as db:
        return schedules.get_schedule(db, site, sensor)


@router.put("/schedule")
def set_schedule(order: ScheduleOrder, sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> Schedule:
    """Set blocks by hand, which makes the mode manual, or push a stored plan."""
    with site.database.write() as db:
        schedules.set_schedule(db, site, sensor, order, author)
        return schedules.get_schedule(db, site, sensor)


@router.delete("/schedule", status_code=204)
def clear_schedule(sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> None:
    """Measure all day. The mode becomes always-on."""
    with site.database.write() as db:
        schedules.clear_schedule(db, site, sensor, author)


@router.put("/schedule/mode")
def set_mode(
    mode: Annotated[Mode, Body(embed=True)], sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor
) -> Schedule:
    """In auto the planner chooses the blocks, in manual they stay as they are, and always-on has none."""
    with site.database.write() as db:
        schedules.set_mode(db, site, sensor, mode, author)
        return schedules.get_schedule(db, site, sensor)


@router.get("/schedule/history")
def list_versions(
    request: Request, sensor: CurrentSensor, site: CurrentSite, before: Before = None, limit: Limit = 100
) -> Page[Version]:
    """Every version with its reason, author and confirmed start, newest first."""
    with site.database.read() as db:
        found = schedules.list_versions(db, sensor, before, limit + 1)
    return page_of(request, found, limit, "before", lambda item: item.version)


@router.post("/schedule/restore")
def restore_version(
    version: Annotated[int, Body(embed=True, ge=1, lt=2**31 - 1)],
    sensor: CurrentSensor,
    site: CurrentSite,
    author: CurrentAuthor,
) -> Schedule:
    """Go back to an earlier version's blocks. The mode leaves auto, so that the planner does not undo it."""
    with site.database.write() as db:
        schedules.restore_version(db, site, sensor, version, author)
        return schedules.get_schedule(db, site, sensor)


@router.get("/schedule/settings")
def get_settings(sensor: CurrentSensor, site: CurrentSite) -> Policy:
    """The planning settings in effect."""
    with site.database.read() as db:
        return schedules.read_state(db, site, sensor).policy


@router.patch("/schedule/settings")
def change_settings(changes: Policy, sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> Policy:
    """Change the settings that are given. A sensor in auto is planned again if they ask for other blocks."""
    with site.database.write() as db:
        return planner.change_policy(db, site, sensor, changes, author)


@router.delete("/schedule/settings")
def reset_settings(sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> Policy:
    """Go back to the server's defaults."""
    with site.database.write() as db:
        return planner.change_policy(db, site, sensor, None, author)


@router.get("/watches")
def list_watches(sensor: CurrentSensor, site: CurrentSite) -> Page[Watch]:
    """Coming and past watches, the latest first."""
    with site.database.read() as db:
        return Page(items=schedules.list_watches(db, site, sensor), next=None)


@router.post("/watches", status_code=201)
def add_watch(new: NewWatch, sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor) -> Watch:
    """Measure in full over these dates. The answer says when the sensor will get the order."""
    with site.database.write() as db:
        return schedules.add_watch(db, site, sensor, new, author)


@router.delete("/watches/{watch}", status_code=204)
def cancel_watch(
    watch: Annotated[int, Path(ge=1, lt=2**31)], sensor: CurrentSensor, site: CurrentSite, author: CurrentAuthor
) -> None:
    """Cancel a watch. One that is under way ends with today."""
    with site.database.write() as db:
        schedules.cancel_watch(db, site, sensor, watch, author)
