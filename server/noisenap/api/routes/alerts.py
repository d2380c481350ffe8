"""Alerts and their channels."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from noisenap.alerts import channels
from noisenap.alerts.channels import Channel, NewChannel
from noisenap.alerts.ledger import Alert, list_alerts
from noisenap.api.context import CurrentAuthor, CurrentSite
from noisenap.api.paging import Before, Limit, Page, SensorFilter, page_of

router = APIRouter(tags=["alerts"])


@router.get("/alerts")
def alerts(
    request: Request,
    site: CurrentSite,
    sensor: SensorFilter = None,
    open_only: Annotated[bool, Query(alias="open", description="Leave out the alerts that have closed.")] = False,
    before: Before = None,
    limit: Limit = 100,
) -> Page[Alert]:
    """Alerts, newest first."""
    with site.database.read() as db:
        found = list_alerts(db, sensor, open_only, before, limit + 1)
    return page_of(request, found, limit, "before", lambda alert: alert.id)


@router.get("/alert-channels")
def list_channels(site: CurrentSite) -> Page[Channel]:
    """Where notices go."""
    with site.database.read() as db:
        return Page(items=channels.list_channels(db), next=None)


@router.post("/alert-channels", status_code=201)
def add_channel(new: NewChannel, site: CurrentSite, author: CurrentAuthor) -> Channel:
    """Add a webhook or a mail address that is told whenever an alert opens or closes."""
    with site.database.write() as db:
        return channels.add_channel(db, new, site.settings, author)


@router.post("/alert-channels/{channel}/test", status_code=202)
def try_channel(channel: int, site: CurrentSite, author: CurrentAuthor) -> None:
    """Queue a test notice. The channel's `waiting` and `last_error` show how it went."""
    with site.database.write() as db:
        channels.queue_trial(db, channel, author)


@router.delete("/alert-channels/{channel}", status_code=204)
def remove_channel(channel: int, site: CurrentSite, author: CurrentAuthor) -> None:
    """Remove a channel."""
    with site.database.write() as db:
        channels.remove_channel(db, channel, author)
