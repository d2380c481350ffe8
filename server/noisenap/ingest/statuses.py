"""Recording `status` messages, and answering each with what its sensor lacks."""

from collections.abc import Callable, Sequence

from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, update

from noisenap import updates
from noisenap.ingest.minutes import Receipt
from noisenap.ingest.resends import owed_resends
from noisenap.protocol import Outgoing, Report
from noisenap.schedules import delivery
from noisenap.store.tables.sensors import sensor_states

# Each sees a whole batch of reports, inside its transaction, and returns messages to send before the receipts.
RESPONDERS: tuple[Callable[[Connection, Sequence[Report], int], list[Outgoing]], ...] = (
    delivery.answer_status,
    updates.answer_status,
)


def answer_statuses(db: Connection, reports: Sequence[Report], now: int) -> list[Outgoing]:
    """The answers, with the receipts last: a sensor hangs up once it has its receipt."""
    db.execute(
        update(sensor_states).where(sensor_states.c.sensor == bindparam("key")),
        [
            {"key": report.sensor_key, "status": report.status.model_dump(mode="json"), "status_at": now}
            for report in reports
        ],
    )
    answers = [answer for respond in RESPONDERS for answer in respond(db, reports, now)]
    resends = owed_resends(db, reports)
    for report in reports:
        receipt = Receipt(batch=report.status.batch, stored=0, rejected=0, retry=[], now=now)
        if report.sensor_key in resends:
            receipt["resend"] = resends[report.sensor_key]
        answers.append(Outgoing(report.sensor_id, "receipt", to_json(receipt)))
    return answers
