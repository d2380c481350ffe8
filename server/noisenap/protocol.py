"""The messages of docs/protocol.md, and their limits."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, NamedTuple, NotRequired, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from noisenap_analysis.errors import InputError

PREFIX = "noisenap/v1"
SENSOR_TOPICS = ("levels", "status")
SERVER_TOPICS = ("receipt", "schedule", "settings", "update")

MAX_PAYLOAD_BYTES = 256 * 1024
MAX_STATUS_BYTES = 8 * 1024
MAX_MINUTES = 7 * 1440
EARLIEST = 946_684_800
LATEST = 4_102_444_800
FUTURE_S = 600

T = TypeVar("T")
Batch = Annotated[str, Field(min_length=1, max_length=64)]
Instant = Annotated[int, Field(ge=0, le=LATEST)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Word = Annotated[str, Field(pattern=r"^[ -~]{0,64}$")]


@with_config(strict=True)
class Run(TypedDict):
    """Consecutive minutes from `start`."""

    start: Annotated[int, Field(ge=-(2**53), le=2**53)]
    leq: list[float | None]
    lmax: NotRequired[list[float | None] | None]


@with_config(strict=True)
class Levels(TypedDict):
    """A `levels` message. It is a dict and not a model because ingest reads thousands a second."""

    batch: Batch
    runs: Annotated[list[Run], Field(max_length=MAX_MINUTES)]


class Change(BaseModel):
    """A schedule that the sensor took on."""

    version: Count
    digest: Word
    received: Instant | None = None
    start: Instant | None = None


class Status(BaseModel):
    """A `status` message. Fields of a newer firmware are kept."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    batch: Batch
    time: Instant | None = None
    next_checkin: Instant | None = None
    schedule: Word | None = None
    changes: list[Change] = []
    firmware: Word | None = None
    board: Word | None = None
    meter: Word | None = None
    battery_v: float | None = None
    rssi_dbm: float | None = None
    backlog_minutes: Count = 0
    dropped_minutes: Count = 0
    undated_minutes: Count = 0
    faults: list[Word] = []
    resent: Word | None = None


@dataclass(frozen=True)
class Report:
    """A status, and the sensor that sent it."""

    sensor_key: int
    sensor_id: str
    status: Status


class Outgoing(NamedTuple):
    """A message for one sensor; `kind` is one of SERVER_TOPICS."""

    sensor_id: str
    kind: str
    payload: bytes


def topic(sensor_id: str, kind: str) -> str:
    """The topic of one kind of message for one sensor."""
    return f"{PREFIX}/{sensor_id}/{kind}"


def digest(schedule_payload: bytes) -> str:
    """The name by which a sensor reports the schedule it holds."""
    return hashlib.sha256(schedule_payload).hexdigest()[:16]


_LEVELS = TypeAdapter(Levels)
_STATUS = TypeAdapter(Status)


def parse_levels(payload: bytes) -> Levels:
    """A well-formed `levels` message. Its minutes may still be impossible."""
    levels = _parse(_LEVELS, payload, MAX_PAYLOAD_BYTES)
    minutes = 0
    for index, run in enumerate(levels["runs"]):
        minutes += len(run["leq"])
        if run["start"] % 60:
            raise InputError(f"runs.{index}.start: {run['start']} is not on a whole minute", "start")
        if (lmax := run.get("lmax")) is not None and len(lmax) != len(run["leq"]):
            raise InputError(f"runs.{index}.lmax: {len(lmax)} values beside {len(run['leq'])} in leq", "lmax")
    if minutes > MAX_MINUTES:
        raise InputError(f"{minutes} minutes in one message; the limit is {MAX_MINUTES}", "runs")
    return levels


def parse_status(payload: bytes) -> Status:
    """A well-formed `status` message."""
    return _parse(_STATUS, payload, MAX_STATUS_BYTES)


def _parse(adapter: TypeAdapter[T], payload: bytes, max_bytes: int) -> T:
    if len(payload) > max_bytes:
        raise InputError(f"the payload is {len(payload)} bytes; the limit is {max_bytes}")
    try:
        return adapter.validate_json(payload)
    except ValidationError as error:
        first = error.errors(include_input=False, include_url=False)[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(f"{field}: {first['msg']}" if field else first["msg"], field or None) from None
