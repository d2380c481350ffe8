"""The ingest process."""

import contextlib
import gc
import signal
import threading
import time
from collections.abc import Callable

import structlog
from sqlalchemy import Connection

from noisenap.broker.accounts import share_group
from noisenap.broker.mosquitto import sync_files
from noisenap.broker.tls import ServerCertificate
from noisenap.ingest.batches import Ingest
from noisenap.ingest.link import Link
from noisenap.ingest.presence import BEAT_S, Presence
from noisenap.protocol import Outgoing
from noisenap.schedules import delivery
from noisenap.store import DATABASE_DOWN, Site

log = structlog.get_logger(__name__)

_TICK_S = 0.2

# Each returns messages that nobody asked for, and marks them as sent in the transaction that it is given.
ANNOUNCERS: tuple[Callable[[Connection], list[Outgoing]], ...] = (delivery.announce,)


def run(site: Site) -> None:
    """Store and answer messages until told to stop, riding out a dead broker or database."""
    worker = _Worker(site)
    gc.freeze()  # a batch makes enough objects to start full collections, which would walk all the loaded code
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    trouble = None
    while not stopping.is_set():
        try:
            worker.step()
            if trouble and worker.link.listening:
                trouble = None
                log.info("ingest is listening")
        except (OSError, *DATABASE_DOWN) as error:
            reason = str(getattr(error, "orig", error))
            if reason != trouble and worker.is_settled and not stopping.is_set():
                trouble = reason
                log.warning("ingest is waiting for the broker or the database", reason=reason)
            time.sleep(_TICK_S)
    with contextlib.suppress(*DATABASE_DOWN), site.database.write() as db:
        worker.presence.leave(db)


class _Worker:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.presence = Presence()
        self._ingest = Ingest(site)
        self._certificate = ServerCertificate(site)
        with site.database.write() as db:
            self.link = Link(site.settings, self.presence.name, self.presence.password, share_group(db))
        self._started = time.monotonic()
        self._next_tick = self._next_beat = 0.0
        self._was_listening = False

    @property
    def is_settled(self) -> bool:
        """At first the broker may not be up, or may not have loaded this worker's account."""
        return time.monotonic() > self._started + 10

    def step(self) -> None:
        now = time.monotonic()
        if now >= self._next_beat or self.link.listening != self._was_listening:
            with self._site.database.write() as db:
                self.presence.beat(db, self.link.listening, self._ingest.counters)
            self._next_beat, self._was_listening = now + BEAT_S, self.link.listening
        if now >= self._next_tick:
            self._next_tick = now + _TICK_S
            self._tick()
        if messages := self.link.receive(_TICK_S):
            self.link.send(self._ingest.handle(messages))

    def _tick(self) -> None:
        if folder := self._site.settings.mosquitto_dir:
            pem = self._certificate.current()
            with self._site.database.read() as db:
                sync_files(db, folder, pem)
        if self.link.listening:
            with self._site.database.write() as db:
                news = [message for announce in ANNOUNCERS for message in announce(db)]
            self.link.send(news)
