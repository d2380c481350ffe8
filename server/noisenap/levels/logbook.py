"""A sensor's logbook: exclusions, and dated records of its setup, calibration, moves and swaps."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, computed_field, model_validator
from sqlalchemy import Connection, Row, delete, func, insert, select

from noisenap.errors import Conflict, NotFound
from noisenap.sensors import Sensor, lock_sensors, record_change
from noisenap.sensors.models import Line
from noisenap.store import Author, among
from noisenap.store.tables.records import records
from noisenap_analysis.errors import InputError
from noisenap_analysis.series import MAX_DB, MIN_DB, local_time
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.localtime import parse_instant

MAX_ENTRIES = 5000

Kind = Literal["setup", "calibration_check", "calibration_offset", "move", "board_swap", "meter_swap", "note"]
Moment = Annotated[
    str,
    Field(
        max_length=40,
        description="ISO 8601; without an offset, the sensor's local time.",
        examples=["2026-03-01T09:00"],
    ),
]
_Level = Annotated[float, Field(ge=MIN_DB, le=MAX_DB)]
_EXCLUSION = "exclusion"


class Setup(BaseModel):
    """What a reader of the figures needs to know. None of it is added to the levels."""

    height_m: float | None = Field(None, ge=0, le=1000)
    facade_correction_db: float | None = Field(
        None, ge=-10, le=10, description="To add for incident sound, such as -3."
    )
    floor_db: _Level | None = Field(None, description="What the meter reads in silence.")
    tolerance_db: float | None = Field(None, ge=0, le=20, description="How far off the meter may be, either way.")


_NEEDS: dict[str, set[str]] = {
    "calibration_check": {"reference_db", "measured_db"},
    "calibration_offset": {"offset_db"},
}


class _Details(Setup):
    kind: Kind
    note: Line | None = None
    reference_db: _Level | None = Field(None, description="A check's calibrator level.")
    measured_db: _Level | None = Field(None, description="What the meter read in that check.")
    offset_db: float | None = Field(
        None, ge=-30, le=30, description="Added to the readings from `at` until the next offset or meter swap."
    )


class NewRecord(_Details):
    """A dated fact. A record of any kind may also set fields of the setup, which then hold until they are set again."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra={
            "examples": [
                {"kind": "setup", "at": "2026-03-01", "height_m": 4, "floor_db": 35, "tolerance_db": 2},
                {"kind": "calibration_check", "reference_db": 94, "measured_db": 93.2},
                {"kind": "calibration_offset", "at": "2026-03-01T09:00", "offset_db": 0.8},
            ]
        },
    )

    at: Moment | None = Field(None, description="ISO 8601; local without an offset. Default: now.")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for kind, fields in _NEEDS.items():
            for field in sorted(fields):
                if (getattr(self, field) is None) == (kind == self.kind):
                    raise ValueError(f"{field} must be given for a {kind}, and for no other kind")
        return self


class Record(_Details):
    """A dated fact in the logbook."""

    id: int
    at: datetime
    author: str

    @computed_field
    @property
    def suggested_offset_db(self) -> float | None:
        """What would bring a check's reading to its reference. A check by itself changes no level."""
        return round(self.reference_db - self.measured_db, 2) if self.reference_db and self.measured_db else None


class NewExclusion(BaseModel):
    """A span to leave out of all figures and of training. Its readings stay stored."""

    model_config = ConfigDict(extra="forbid")

    start: Moment
    end: Annotated[Moment, Field(examples=["2026-03-01T10:30"])]
    reason: Annotated[Line, Field(min_length=1, examples=["Lawnmower under the microphone"])]


class Exclusion(BaseModel):
    """A span that is left out."""

    id: int
    start: datetime
    end: datetime
    reason: str
    author: str


@dataclass(frozen=True)
class Logbook:
    """Both lists are in order of time."""

    records: list[Record]
    exclusions: list[Exclusion]

    @property
    def excluded(self) -> list[tuple[int, int]]:
        """The exclusions in UTC seconds."""
        return [(int(one.start.timestamp()), int(one.end.timestamp())) for one in self.exclusions]

    def offsets_db(self, instants: NDArray[np.int64]) -> Floats:
        """The calibration offset in force at each instant. Offsets replace each other; they never add up."""
        changes = [record for record in self.records if record.kind in ("calibration_offset", "meter_swap")]
        # A swap and its new meter's offset may share a moment, whichever was entered first.
        changes.sort(key=lambda record: (record.at, record.kind != "meter_swap"))
        return _in_force([(record.at, record.offset_db or 0.0) for record in changes], instants, 0.0)

    def floors_db(self, instants: NDArray[np.int64]) -> Floats:
        """The meter's floor at each instant; NaN where it is not known."""
        return _in_force([(one.at, one.floor_db) for one in self.records if one.floor_db], instants, np.nan)

    @property
    def calibrates(self) -> bool:
        """Whether any reading has an offset."""
        return any(record.offset_db for record in self.records)

    def setup_before(self, end: int) -> Setup:
        """The latest value of each field."""
        values: dict[str, float] = {}
        for record in self.records:
            if record.at.timestamp() < end:
                values |= record.model_dump(include=set(Setup.model_fields), exclude_none=True)
        return Setup(**values)

    def touching(self, start: int, end: int) -> "Logbook":
        """The entries that bear on a span: those within it, and the offset in force at its start."""
        earlier = [
            r for r in self.records if r.at.timestamp() < start and r.kind in ("calibration_offset", "meter_swap")
        ]
        return Logbook(
            earlier[-1:] + [record for record in self.records if start <= record.at.timestamp() < end],
            [one for one in self.exclusions if one.start.timestamp() < end and one.end.timestamp() > start],
        )


def read_logbook(db: Connection, sensor: Sensor) -> Logbook:
    """All of it, in one query."""
    return read_logbooks(db, [sensor]).get(sensor.key) or Logbook([], [])


def read_logbooks(db: Connection, sensors: Iterable[Sensor]) -> dict[int, Logbook]:
    """By sensor key, for those that have entries, in one query."""
    by_key = {sensor.key: sensor for sensor in sensors}
    books: dict[int, Logbook] = {}
    query = select(records).where(among(db, records.c.sensor, by_key)).order_by(records.c.at, records.c.id)
    for row in db.execute(query):
        book = books.setdefault(row.sensor, Logbook([], []))
        if row.kind == _EXCLUSION:
            book.exclusions.append(_exclusion(row, by_key[row.sensor]))
        else:
            book.records.append(_record(row, by_key[row.sensor]))
    return books


def add_record(db: Connection, sensor: Sensor, new: NewRecord, author: Author) -> Record:
    """Enter a dated fact."""
    at = author.at if new.at is None else parse_instant(new.at, sensor.timezone, "at")
    details = new.model_dump(exclude={"kind", "at"}, exclude_none=True)
    return _record(_add(db, sensor, author, kind=new.kind, at=at, details=details), sensor)


def add_exclusion(db: Connection, sensor: Sensor, new: NewExclusion, author: Author) -> Exclusion:
    """Leave out every interval that touches the span."""
    start, end = parse_instant(new.start, sensor.timezone, "start"), parse_instant(new.end, sensor.timezone, "end")
    if end <= start:
        raise InputError("the exclusion must end after it starts", "end")
    row = _add(db, sensor, author, kind=_EXCLUSION, at=start, until=end, details={"reason": new.reason})
    return _exclusion(row, sensor)


def remove_entry(db: Connection, sensor: Sensor, entry_id: int, author: Author, *, exclusion: bool) -> None:
    """Withdraw a record or an exclusion, so that figures are as they were without it."""
    lock_sensors(db, [sensor.id])
    of_kind = (records.c.kind == _EXCLUSION) if exclusion else (records.c.kind != _EXCLUSION)
    query = delete(records).where(records.c.sensor == sensor.key, records.c.id == entry_id, of_kind)
    row = db.execute(query.returning(records)).first()
    if row is None:
        raise NotFound(f'"{sensor.id}" has no {"exclusion" if exclusion else "record"} {entry_id}', "entry")
    record_change(db, author, sensor.id, f"removed {_told(row, sensor)}")


def lock_sensor(db: Connection, sensor: Sensor) -> None:
    """Shut out other writers of a sensor that was looked up before this transaction."""
    if lock_sensors(db, [sensor.id]).get(sensor.id) != sensor.key:
        raise NotFound(f'the sensor "{sensor.id}" has just been deleted', "id")


def _add(db: Connection, sensor: Sensor, author: Author, **values: Any) -> Row[*tuple[Any, ...]]:
    lock_sensor(db, sensor)
    if (db.scalar(select(func.count()).where(records.c.sensor == sensor.key)) or 0) >= MAX_ENTRIES:
        raise Conflict(f'"{sensor.id}" has {MAX_ENTRIES:,} records and exclusions; remove some first')
    values |= {"sensor": sensor.key, "author": author.name, "created_at": author.at}
    row = db.execute(insert(records).returning(records), values).one()
    record_change(db, author, sensor.id, f"added {_told(row, sensor)}")
    return row


def _told(row: Row[*tuple[Any, ...]], sensor: Sensor) -> str:
    times = " to ".join(str(local_time(at, sensor.timezone)) for at in (row.at, row.until) if at is not None)
    return f"{row.kind.replace('_', ' ')} {row.id}, {times}" + "".join(f", {k} {v}" for k, v in row.details.items())


def _record(row: Row[*tuple[Any, ...]], sensor: Sensor) -> Record:
    return Record(id=row.id, kind=row.kind, at=local_time(row.at, sensor.timezone), author=row.author, **row.details)


def _exclusion(row: Row[*tuple[Any, ...]], sensor: Sensor) -> Exclusion:
    start, end = (local_time(at, sensor.timezone) for at in (row.at, row.until))
    return Exclusion(id=row.id, start=start, end=end, author=row.author, **row.details)


def _in_force(changes: list[tuple[datetime, float]], instants: NDArray[np.int64], before: float) -> Floats:
    places = np.searchsorted(instants, [int(at.timestamp()) for at, _ in changes])
    return np.repeat([before, *(value for _, value in changes)], np.diff([0, *places, len(instants)]))
