"""Where a sensor stood on which dates. A plan is a model of one place's days, by one zone's clock."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Protocol

from sqlalchemy import Connection

from noisenap.levels.logbook import read_logbook
from noisenap.schedules.wire import DateSpan
from noisenap.sensors import Sensor
from noisenap_analysis.plans.plan import Training


class Learnt(Protocol):
    """A plan, or its summary."""

    @property
    def timezone(self) -> str: ...
    @property
    def provisional(self) -> bool: ...
    @property
    def trained(self) -> Training: ...


@dataclass(frozen=True)
class Places:
    """`moves` are the local dates of the sensor's moves, in order."""

    zone: str
    moves: list[date]

    def around(self, day: date) -> DateSpan:
        """The first and last dates at that date's place."""
        index = bisect_right(self.moves, day)
        return [date.min, *self.moves][index], [*(move - timedelta(1) for move in self.moves), date.max][index]

    def of(self, plan: Learnt, in_force_since: date) -> DateSpan | None:
        """The dates that the plan can describe: where it was learnt or, if provisional, where it was put to use."""
        if plan.timezone != self.zone:
            return None
        return self.around(in_force_since if plan.provisional else plan.trained.first)

    def fits(self, plan: Learnt, in_force_since: date, day: date) -> bool:
        """Whether that date is among them."""
        return self.of(plan, in_force_since) == self.around(day)


def read_places(db: Connection, sensor: Sensor) -> Places:
    """From the logbook, so that withdrawing a move undoes it."""
    moves = {record.at.date() for record in read_logbook(db, sensor).records if record.kind == "move"}
    return Places(sensor.timezone, sorted(moves))
