"""The server's records of what happened."""

from fastapi import APIRouter, Request

from noisenap.api.context import CurrentSite
from noisenap.api.paging import Before, Limit, Page, SensorFilter, page_of
from noisenap.ingest.refusals import RefusedMessage, list_refused
from noisenap.sensors.changelog import LoggedChange, list_changes

router = APIRouter(tags=["server"])


@router.get("/changes")
def changes(
    request: Request, site: CurrentSite, sensor: SensorFilter = None, before: Before = None, limit: Limit = 100
) -> Page[LoggedChange]:
    """Who changed what, newest first."""
    with site.database.read() as db:
        return page_of(request, list_changes(db, sensor, before, limit + 1), limit, "before", lambda item: item.id)


@router.get("/refused-messages")
def refused_messages(
    request: Request, site: CurrentSite, sensor: SensorFilter = None, before: Before = None, limit: Limit = 100
) -> Page[RefusedMessage]:
    """The last thousand messages that ingest refused in whole or in part, newest first, each with its reason."""
    with site.database.read() as db:
        return page_of(request, list_refused(db, sensor, before, limit + 1), limit, "before", lambda item: item.id)
