"""Open and past alerts."""

from fastapi import Request, Response

from noisenap.alerts.ledger import list_alerts
from noisenap.api.context import CurrentSite
from noisenap.api.paging import Before
from noisenap.dashboard.rendering import page, page_router
from noisenap.sensors import list_sensors

PAGE_ROWS = 100

router = page_router()


@router.get("/alerts")
def alerts(request: Request, site: CurrentSite, closed: bool = False, before: Before = None) -> Response:
    with site.database.read() as db:
        found = list_alerts(db, None, not closed, before, PAGE_ROWS + 1)
        sensors = {sensor.id: sensor for sensor in list_sensors(db, ids={alert.sensor_id for alert in found})}
    shown = [alert for alert in found[:PAGE_ROWS] if alert.sensor_id in sensors]
    older = found[PAGE_ROWS - 1].id if len(found) > PAGE_ROWS else None
    return page(request, "alerts", alerts=shown, sensors=sensors, closed=closed, older=older)
