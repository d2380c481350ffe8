"""Open and past alerts, and the messages that were refused."""

from fastapi import Request, Response

from noisenap.alerts.ledger import list_alerts
from noisenap.api.context import CurrentSite
from noisenap.api.paging import Before
from noisenap.dashboard.rendering import page, page_router
from noisenap.ingest.refusals import list_refused
from noisenap.sensors import list_sensors

PAGE_ROWS = 100
SHOWN_REFUSALS = 20

router = page_router()


@router.get("/alerts")
def alerts(request: Request, site: CurrentSite, closed: bool = False, before: Before = None) -> Response:
    with site.database.read() as db:
        found = list_alerts(db, None, not closed, before, PAGE_ROWS + 1)
        refused = list_refused(db, None, None, SHOWN_REFUSALS)
        sensors = {sensor.id: sensor for sensor in list_sensors(db, ids={one.sensor_id for one in (*found, *refused)})}
    shown = [alert for alert in found[:PAGE_ROWS] if alert.sensor_id in sensors]
    older = found[PAGE_ROWS - 1].id if len(found) > PAGE_ROWS else None
    return page(request, "alerts", alerts=shown, sensors=sensors, closed=closed, older=older, refused=refused)
