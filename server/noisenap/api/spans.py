"""The query parameters of every route that is about a span of time."""

from typing import Annotated

from fastapi import Depends, Query

from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.figures import resolve_span
from noisenap_analysis.indicators import Periods, parse_periods

_MOMENT = "ISO 8601 or Unix seconds. A date, or a time without an offset, is local to the sensor."

From = Annotated[
    str | None, Query(alias="from", max_length=40, description=f"Inclusive. {_MOMENT}", examples=["2026-03-02"])
]
To = Annotated[
    str | None, Query(alias="to", max_length=40, description=f"Exclusive. {_MOMENT}", examples=["2026-03-09"])
]
MinCoverage = Annotated[
    float, Query(ge=0, le=1, description="A figure that was measured for less than this share of its time is null.")
]


def _span(site: CurrentSite, sensor: CurrentSensor, since: From = None, until: To = None) -> tuple[int, int]:
    with site.database.read() as db:
        return resolve_span(db, sensor, since, until, site.clock.now())


async def _periods(
    periods: Annotated[
        str | None,
        Query(max_length=20, description="eu, france, italy or hours such as 7,19,23. Default: the sensor's."),
    ] = None,
) -> Periods | None:
    return parse_periods(periods) if periods else None


AskedSpan = Annotated[tuple[int, int], Depends(_span)]
AskedPeriods = Annotated[Periods | None, Depends(_periods)]
