"""Exclusions, and dated records of a sensor's setup and calibration."""

from typing import Annotated

from fastapi import APIRouter, Path

from noisenap.api.context import CurrentAuthor, CurrentSensor, CurrentSite
from noisenap.api.paging import Page
from noisenap.levels import logbook
from noisenap.levels.logbook import Exclusion, NewExclusion, NewRecord, Record

router = APIRouter(tags=["logbook"])

Entry = Annotated[int, Path(ge=0, lt=2**31)]


@router.get("/sensors/{id}/exclusions")
def list_exclusions(site: CurrentSite, sensor: CurrentSensor) -> Page[Exclusion]:
    """All of them in one page, in order of time."""
    with site.database.read() as db:
        return Page(items=logbook.read_logbook(db, sensor).exclusions, next=None)


@router.post("/sensors/{id}/exclusions", status_code=201)
def add_exclusion(new: NewExclusion, site: CurrentSite, sensor: CurrentSensor, author: CurrentAuthor) -> Exclusion:
    """Leave a span out of all figures and of training, without deleting it."""
    with site.database.write() as db:
        return logbook.add_exclusion(db, sensor, new, author)


@router.delete("/sensors/{id}/exclusions/{entry}", status_code=204)
def remove_exclusion(entry: Entry, site: CurrentSite, sensor: CurrentSensor, author: CurrentAuthor) -> None:
    """Count the span again."""
    with site.database.write() as db:
        logbook.remove_entry(db, sensor, entry, author, exclusion=True)


@router.get("/sensors/{id}/records")
def list_records(site: CurrentSite, sensor: CurrentSensor) -> Page[Record]:
    """All of them in one page, in order of time."""
    with site.database.read() as db:
        return Page(items=logbook.read_logbook(db, sensor).records, next=None)


@router.post("/sensors/{id}/records", status_code=201)
def add_record(new: NewRecord, site: CurrentSite, sensor: CurrentSensor, author: CurrentAuthor) -> Record:
    """Note the setup, a calibration check or offset, a move or a swap. Only an offset changes the levels served."""
    with site.database.write() as db:
        return logbook.add_record(db, sensor, new, author)


@router.delete("/sensors/{id}/records/{entry}", status_code=204)
def remove_record(entry: Entry, site: CurrentSite, sensor: CurrentSensor, author: CurrentAuthor) -> None:
    """Withdraw a record."""
    with site.database.write() as db:
        logbook.remove_entry(db, sensor, entry, author, exclusion=False)
