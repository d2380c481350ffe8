"""One batch of messages: read, stored in one transaction, and answered."""

from collections import Counter
from collections.abc import Sequence

import structlog
from pydantic_core import to_json
from sqlalchemy import update

from noisenap.ingest.minutes import store_levels
from noisenap.ingest.refusals import Incoming, keep_refused
from noisenap.ingest.statuses import answer_statuses
from noisenap.protocol import Levels, Outgoing, Report, Status, parse_levels, parse_status
from noisenap.sensors import lock_sensors
from noisenap.store import DATABASE_DOWN, Site, among
from noisenap.store.tables.sensors import sensor_states
from noisenap_analysis.errors import InputError

log = structlog.get_logger(__name__)


class Ingest:
    """Turns sensors' messages into stored rows and answers."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._minute = 0
        self._sent_this_minute: Counter[str] = Counter()
        self.counters: Counter[str] = Counter()

    def handle(self, messages: Sequence[Incoming]) -> list[Outgoing]:
        """The answers to publish, in order. If the database is down this raises, and nothing is answered."""
        now = self._site.clock.now()
        self.counters["messages"] += len(messages)
        return self._isolating_poison(self._within_rate(messages, now), now)

    def _within_rate(self, messages: Sequence[Incoming], now: int) -> list[Incoming]:
        if now // 60 != self._minute:
            self._minute = now // 60
            self._sent_this_minute.clear()
        limit = self._site.settings.max_messages_per_minute
        admitted = []
        for message in messages:
            self._sent_this_minute[message.sensor_id] += 1
            sent = self._sent_this_minute[message.sensor_id]
            if sent <= limit:
                admitted.append(message)
            elif sent == limit + 1:
                self._refuse(message, f"over {limit} messages in a minute; the rest of that minute's are ignored", now)
        return admitted

    def _isolating_poison(self, messages: Sequence[Incoming], now: int) -> list[Outgoing]:
        """A message that trips a fault of ours must not cost the others in its batch their receipts."""
        try:
            return self._store(messages, now)
        except DATABASE_DOWN:
            raise
        except Exception as error:
            if len(messages) > 1:
                half = len(messages) // 2
                return self._isolating_poison(messages[:half], now) + self._isolating_poison(messages[half:], now)
            log.exception("message failed", sensor=messages[0].sensor_id)
            self._refuse(messages[0], f"the server failed on it: {type(error).__name__}", now)
            return []

    def _store(self, messages: Sequence[Incoming], now: int) -> list[Outgoing]:
        if not messages:
            return []
        refused: list[tuple[Incoming, str]] = []
        parsed: list[tuple[Incoming, Levels | Status]] = []
        for message in messages:
            try:
                parsed.append((message, (parse_levels if message.kind == "levels" else parse_status)(message.payload)))
            except InputError as error:
                refused.append((message, str(error)))

        with self._site.database.write() as db:
            keys = lock_sensors(db, {message.sensor_id for message, _ in parsed}, revoked_too=False)
            levels: list[tuple[Incoming, Levels]] = []
            reports: list[Report] = []
            for message, content in parsed:
                if message.sensor_id not in keys:
                    refused.append((message, "the sensor is unknown or revoked"))
                elif isinstance(content, dict):
                    levels.append((message, content))
                else:
                    reports.append(Report(keys[message.sensor_id], message.sensor_id, content))
            n_refused = len(refused)

            answers = []
            receipts = store_levels(db, [(keys[m.sensor_id], content) for m, content in levels], now) if levels else []
            for (message, _), receipt in zip(levels, receipts, strict=True):
                answers.append(Outgoing(message.sensor_id, "receipt", to_json(receipt)))
                if receipt["rejected"]:
                    refused.append((message, f"{receipt['rejected']} of its minutes had an impossible level or date"))
            if reports:
                answers += answer_statuses(db, reports, now)
            db.execute(update(sensor_states).where(among(db, sensor_states.c.sensor, keys.values())), {"seen_at": now})
            keep_refused(db, refused, now)

        self.counters["refused_messages"] += n_refused
        self.counters["stored_minutes"] += sum(receipt["stored"] for receipt in receipts)
        self.counters["rejected_minutes"] += sum(receipt["rejected"] for receipt in receipts)
        return answers

    def _refuse(self, message: Incoming, reason: str, now: int) -> None:
        self.counters["refused_messages"] += 1
        with self._site.database.write() as db:
            keep_refused(db, [(message, reason)], now)
