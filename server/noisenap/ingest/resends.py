"""After a restore, having each sensor send again what the database may lack."""

import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, func, select

from noisenap.protocol import Report
from noisenap.sensors import record_change
from noisenap.store import Author, among, upsert
from noisenap.store.tables.levels import hours
from noisenap.store.tables.resends import resend_orders
from noisenap.store.tables.sensors import sensor_states

# Readings taken during an upload, or since the last one, are all newer than those stored.
_SMALL_BACKLOG_MINUTES = 60
_MARGIN_S = 86_400


def order_resends(db: Connection, author: Author) -> int:
    """Call before sensors report to the restored database, since their last status tells what it holds.

    Returns the number of sensors.
    """
    newest_hour = select(func.max(hours.c.hour)).where(hours.c.sensor == sensor_states.c.sensor).scalar_subquery()
    states = select(
        sensor_states.c.sensor, sensor_states.c.status, sensor_states.c.status_at, newest_hour, resend_orders.c.since
    ).outerjoin(resend_orders, resend_orders.c.sensor == sensor_states.c.sensor)
    token = secrets.token_hex(4)
    orders = []
    for key, status, status_at, hour, still_owed in db.execute(states):
        since = _complete_until(status, status_at, hour)
        orders.append({"sensor": key, "token": token, "since": since if still_owed is None else min(since, still_owed)})
    upsert(db, resend_orders, orders)
    record_change(db, author, None, "asked every sensor to resend what a restored database may lack")
    return len(orders)


def owed_resends(db: Connection, reports: Sequence[Report]) -> dict[int, dict[str, Any]]:
    """The `resend` field of these reports' receipts, by sensor key. An order that is confirmed is dropped."""
    confirmed = {report.sensor_key: report.status.resent for report in reports}
    orders = db.execute(select(resend_orders).where(among(db, resend_orders.c.sensor, confirmed))).all()
    if done := [key for key, token, _ in orders if confirmed[key] == token]:
        db.execute(delete(resend_orders).where(among(db, resend_orders.c.sensor, done)))
    return {key: {"token": token, "from": since} for key, token, since in orders if confirmed[key] != token}


def _complete_until(status: dict[str, Any] | None, status_at: int, newest_hour: int | None) -> int:
    """A sensor that was behind, or had readings that it could not date yet, resends all that it holds."""
    if not status or not newest_hour or not status["time"] or status["backlog_minutes"] > _SMALL_BACKLOG_MINUTES:
        return 0
    return max(0, min(newest_hour * 3600, status["time"], status_at) - _MARGIN_S)
