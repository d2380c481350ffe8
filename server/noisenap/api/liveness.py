"""`/health`, which needs no token."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from noisenap.api.context import CurrentSite
from noisenap.ingest.presence import listening_workers
from noisenap.store import DATABASE_DOWN

router = APIRouter(tags=["server"])


class Liveness(BaseModel):
    """Whether readings that are sent now would be stored."""

    status: Literal["ok", "failing"]
    database: bool
    ingest: bool


@router.get("/health", responses={503: {"model": Liveness}})
def health(site: CurrentSite, response: Response) -> Liveness:
    """503 unless the database answers and an ingest worker is subscribed to the broker."""
    try:
        with site.database.read() as db:
            database, ingest = True, bool(listening_workers(db))
    except DATABASE_DOWN:
        database = ingest = False
    response.status_code = 200 if ingest else 503
    return Liveness(status="ok" if ingest else "failing", database=database, ingest=ingest)
