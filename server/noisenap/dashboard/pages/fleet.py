"""The fleet's map and table."""

import math
from typing import Annotated, Any

from fastapi import Query, Request, Response

from noisenap.api.context import CurrentSite
from noisenap.dashboard.rendering import page, page_router
from noisenap.dashboard.rows import FILTERS, SORT_KEYS, Row, read_rows, sorted_rows
from noisenap.ingest.presence import listening_workers
from noisenap.sensors import list_sensors

PAGE_ROWS = 50

router = page_router()


@router.get("/")
def fleet(
    request: Request,
    site: CurrentSite,
    search: Annotated[str, Query(max_length=200)] = "",
    show: Annotated[str, Query(pattern=f"^({'|'.join(FILTERS)})$")] = "all",
    sort: Annotated[str, Query(pattern=f"^-?({'|'.join(SORT_KEYS)})$")] = "name",
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> Response:
    with site.database.read() as db:
        rows = read_rows(db, list_sensors(db), site.clock.now())
        is_storing = bool(listening_workers(db))
    if not rows:
        return page(request, "welcome")
    found = [row for row in rows if FILTERS[show](row) and row.matches(search)]
    found = sorted_rows(found, sort.lstrip("-"), sort.startswith("-"))
    pages = max(math.ceil(len(found) / PAGE_ROWS), 1)
    number = min(number, pages)
    return page(
        request,
        "fleet",
        counts={name: sum(map(fits, rows)) for name, fits in FILTERS.items()},
        is_storing=is_storing,
        found=len(found),
        rows=found[(number - 1) * PAGE_ROWS : number * PAGE_ROWS],
        markers=[_marker(row) for row in found if _is_placed(row)],
        has_map=any(map(_is_placed, rows)),
        settings=site.settings,
        search=search,
        show=show,
        sort=sort,
        number=number,
        pages=pages,
    )


def _is_placed(row: Row) -> bool:
    return row.sensor.latitude is not None and row.sensor.longitude is not None


def _marker(row: Row) -> dict[str, Any]:
    lden = row.lden
    return {
        "id": row.sensor.id,
        "name": row.name,
        "latitude": row.sensor.latitude,
        "longitude": row.sensor.longitude,
        "lden": lden and lden.level,
        "estimated": bool(lden and lden.basis == "estimated"),
        "verdict": row.verdict,
        "state": row.health.state,
    }
