"""Answering a status with the next step of its sensor's open orders."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, LargeBinary, Row, func, select

from noisenap.protocol import Outgoing, Report
from noisenap.sensors import SensorChanges, record_change, update_sensor
from noisenap.store import Author, among
from noisenap.store.tables.updates import firmware_builds, update_orders
from noisenap.updates.orders import OPEN, finish
from noisenap.updates.reports import Outcome, Remote, remote_part

# Small enough to find room in a sensor's heap beside the buffers of TLS.
CHUNK_BYTES = 1024

OrderRow = Row[*tuple[Any, ...]]


def answer_status(db: Connection, reports: Sequence[Report], now: int) -> list[Outgoing]:
    """At most one message a sensor. Settings go first, since they may be what keeps it in reach."""
    orders: dict[int, list[OrderRow]] = defaultdict(list)
    keys = [report.sensor_key for report in reports]
    query = select(update_orders).where(OPEN, among(db, update_orders.c.sensor, keys))
    for order in db.execute(query.order_by(update_orders.c.kind.desc())):
        orders[order.sensor].append(order)

    answers = []
    for report in reports:
        remote = remote_part(report.status.model_extra or {})
        if remote is None or remote.trial:
            continue
        left = [order for order in orders[report.sensor_key] if not _settle(db, report, order, remote, now)]
        orders[report.sensor_key] = left
        if left and left[0].kind == "settings":
            # MicroPython does not join escaped surrogate pairs, so an emoji in a network's name must go as UTF-8.
            message = json.dumps({"order": left[0].id, "settings": left[0].settings}, ensure_ascii=False).encode()
            answers.append(Outgoing(report.sensor_id, "settings", message))
        elif left:
            answers.append(Outgoing(report.sensor_id, "update", _chunk(db, left[0], remote)))
        elif remote.download:
            answers.append(Outgoing(report.sensor_id, "update", b'{"cancel": true}\n'))
    return answers


def _settle(db: Connection, report: Report, order: OrderRow, remote: Remote, now: int) -> bool:
    """Close the order if the report shows how it ended."""
    outcome = remote.outcomes.get(order.kind)
    if order.kind == "firmware" and remote.build == order.build:
        outcome = Outcome(order=order.id)
    if outcome is None or outcome.order != order.id:
        return False
    finish(db, report.sensor_key, order.kind, "failed" if outcome.error else "applied", outcome.error, now)
    author = Author("the sensor", now)
    what = f"gave up the {order.kind} order: {outcome.error}" if outcome.error else f"applied the {order.kind} order"
    record_change(db, author, report.sensor_id, what)
    if not outcome.error and (meter := (order.shown or {}).get("meter")):
        update_sensor(db, report.sensor_id, SensorChanges.model_validate({"meter": meter["type"]}), author)
    return True


def _chunk(db: Connection, order: OrderRow, remote: Remote) -> bytes:
    offset = remote.download.offset if remote.download and remote.download.build == order.build else 0
    content = firmware_builds.c.content
    piece = func.substr(content, min(offset, 2**30) + 1, CHUNK_BYTES, type_=LargeBinary)
    query = select(firmware_builds.c.sha256, func.length(content), piece).where(firmware_builds.c.build == order.build)
    sha256, size, chunk = db.execute(query).one()
    return json.dumps({"order": order.id, "sha256": sha256, "size": size, "offset": offset}).encode() + b"\n" + chunk
