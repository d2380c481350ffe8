"""The planner process. Any number can run at once."""

import os
import signal
import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial

import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import InterfaceError, OperationalError

from noisenap.errors import NotFound
from noisenap.planner import claims, due, plans, reviews
from noisenap.planner.claims import MOST_ATTEMPTS, Claim
from noisenap.planner.jobs import Result
from noisenap.schedules.states import State, lock_state, read_state
from noisenap.sensors import Sensor, list_sensors
from noisenap.store import Site
from noisenap_analysis.errors import InputError
from noisenap_analysis.search.workers import run_jobs

log = structlog.get_logger(__name__)

_POLL_S = 0.2
_LOOKING_SHARE = 0.1
_LONGEST_PAUSE_S = 10
_SWEEP_S = 60
_JOBS_AT_ONCE = 8
_CLUSTER_JOBS_AT_ONCE = 32
_DATABASE_DOWN = (OperationalError, InterfaceError)


def run(site: Site) -> None:
    """Work until the process ends, riding out a dead database."""
    planner, trouble = Planner(site), None
    if planner.workers > 1:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that joblib stops its own processes
    while True:
        try:
            busy, trouble = planner.step(), None
        except _DATABASE_DOWN as error:
            if (reason := str(error.orig)) != trouble:
                log.warning("the planner is waiting for the database", reason=reason)
            busy, trouble = False, reason
        if not busy:
            time.sleep(_POLL_S)


class Planner:
    """Finds due reviews, and works through the queue."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._next_look = self._next_sweep = 0.0
        self._seen_change = -1
        self.workers = site.settings.planner_workers or max((os.cpu_count() or 1) // 2, 1)

    def catch_up(self) -> None:
        """Do all that is due, for a simulation that holds its clock meanwhile."""
        busy = True
        while busy:
            due.queue_reviews(self._site, due.find_due(self._site))
            busy = self._work()

    def step(self) -> bool:
        """Whether there was a job."""
        if time.monotonic() >= self._next_look:
            self._look()
        return self._work()

    def _look(self) -> None:
        start = time.monotonic()
        # A change that commits after a later one does not move the log's end, and waits for the sweep.
        sweep = start >= self._next_sweep
        with self._site.database.read() as db:
            change = due.last_change(db)
        keys = due.find_due(self._site, sweep or change != self._seen_change)
        # A fleet so large that looking takes long is looked at less often.
        self._next_look = start + min((time.monotonic() - start) / _LOOKING_SHARE, _LONGEST_PAUSE_S)
        due.queue_reviews(self._site, keys)
        self._seen_change = change
        if sweep:
            self._next_sweep = start + _SWEEP_S
            with self._site.database.write() as db:
                due.forget_old_jobs(db, self._site.clock.now())

    def _work(self) -> bool:
        most = _CLUSTER_JOBS_AT_ONCE if self._site.settings.cluster else max(_JOBS_AT_ONCE, 2 * self.workers)
        if not (taken := claims.claim(self._site, most)):
            return False
        with claims.holding(self._site, taken):
            if taken[0].attempt > MOST_ATTEMPTS:
                self._fail(taken[0], f"the planner stopped {MOST_ATTEMPTS} times while working on it")
            elif taken[0].kind == "review":
                for job in taken:
                    self._review(job)
                self._seen_change = -1  # a sensor that changed during its review could not be queued again
            else:
                self._plan(taken)
        return True

    def _review(self, job: Claim) -> None:
        with self._guarding(job):
            with self._site.database.read() as db:
                change = due.last_change(db, _sensor(db, job))
                found = reviews.decide(db, self._site, _sensor(db, job), change)
            self._finish(job, lambda db, state: reviews.carry_out(db, self._site, state, found))

    def _plan(self, taken: Sequence[Claim]) -> None:
        site, tasks = self._site, dict[int, plans.Task]()
        for job in taken:
            with self._guarding(job), site.database.read() as db:
                tasks[job.id] = plans.read_task(db, read_state(db, site, _sensor(db, job)), job)
        where = (self.workers, site.settings.cluster) if len(tasks) > 1 else (1, None)
        try:
            made = run_jobs(plans.attempt, [(task,) for task in tasks.values()], *where)
        except Exception as error:
            made = [error] * len(tasks)
        for job, plan in zip((job for job in taken if job.id in tasks), made, strict=True):
            with self._guarding(job):
                if isinstance(plan, Exception):
                    raise plan
                self._finish(job, partial(plans.store_result, site, job, tasks[job.id].request, plan))

    def _finish(self, job: Claim, store: Callable[[Connection, State], Result | None]) -> None:
        """Results and the job's end are one transaction, so a job takes effect once however often it is tried."""
        with self._site.database.write() as db:
            state = lock_state(db, self._site, _sensor(db, job))
            if claims.is_held(db, job):
                claims.finish(db, job, store(db, state) or Result(), self._site.clock.now())

    def _fail(self, job: Claim, error: str) -> None:
        with self._site.database.write() as db:
            if job.kind == "review":
                reviews.give_up(db, self._site, job.sensor_key, error)
            claims.finish(db, job, Result(error=error), self._site.clock.now())

    @contextmanager
    def _guarding(self, job: Claim) -> Generator[None]:
        """What a user can mend fails the job at once. A fault of ours is tried again, a few times."""
        try:
            yield
        except _DATABASE_DOWN:
            raise
        except InputError as error:
            self._fail(job, str(error))
        except Exception as error:
            log.exception("job failed", job=job.id, kind=job.kind, attempt=job.attempt)
            if job.attempt >= MOST_ATTEMPTS:
                self._fail(job, f"the planner failed on it {MOST_ATTEMPTS} times ({type(error).__name__}); see its log")
            else:
                with self._site.database.write() as db:
                    claims.release(db, job)


def _sensor(db: Connection, job: Claim) -> Sensor:
    if found := list_sensors(db, keys=[job.sensor_key]):
        return found[0]
    raise NotFound("the sensor has been deleted")
