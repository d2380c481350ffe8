"""Prometheus metrics. They come from the database, so any API process gives the whole installation's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from noisenap.alerts.health import State, fleet_health
from noisenap.api.context import CurrentSite
from noisenap.ingest.presence import listening_workers
from noisenap.sensors import list_sensors
from noisenap.store import Site
from noisenap.store.tables.alerts import notices
from noisenap.store.tables.schedules import jobs

router = APIRouter(tags=["server"])

_INGEST_COUNTERS = {
    "messages": "Messages taken from the broker",
    "refused_messages": "Messages refused whole",
    "stored_minutes": "Minutes answered as stored",
    "rejected_minutes": "Minutes with an impossible level or date",
}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(site: CurrentSite) -> PlainTextResponse:
    """In Prometheus's text format. Scrape it with a read-only token."""
    return PlainTextResponse(generate_latest(_Installation(site)), media_type="text/plain; version=0.0.4")


@dataclass(frozen=True)
class _Installation(Collector):
    site: Site

    def collect(self) -> Iterator[Metric]:
        with self.site.database.read() as db:
            fleet = fleet_health(db, list_sensors(db), self.site.clock.now())
            workers = listening_workers(db)
            job_states = dict(db.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state)).all())
            waiting = db.scalar(select(func.count()).select_from(notices)) or 0
        states = dict.fromkeys(get_args(State), 0) | Counter(health.state for health in fleet)
        kinds = Counter(alert.kind for health in fleet for alert in health.alerts)
        yield _by_label("noisenap_sensors", "Sensors in each state", "state", states)
        yield _by_label("noisenap_open_alerts", "Open alerts of each kind", "kind", kinds)
        yield _by_label("noisenap_jobs", "The planner's jobs in each state", "state", job_states)
        yield GaugeMetricFamily("noisenap_waiting_notices", "Notices not yet delivered", waiting)
        yield GaugeMetricFamily("noisenap_ingest_workers", "Workers subscribed to the broker", len(workers))
        for name, description in _INGEST_COUNTERS.items():
            family = CounterMetricFamily(f"noisenap_ingest_{name}", description, labels=["worker"])
            for worker, counters in workers.items():
                family.add_metric([worker], counters[name])
            yield family


def _by_label(name: str, description: str, label: str, counts: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for value, count in counts.items():
        family.add_metric([value], count)
    return family
