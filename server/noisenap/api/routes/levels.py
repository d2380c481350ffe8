"""Levels out, as pages and streams, and in, from files and gateways."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from starlette.datastructures import UploadFile

from noisenap.api.context import CurrentAuthor, CurrentSensor, CurrentSite
from noisenap.api.paging import Page, page_of
from noisenap.api.spans import From, To
from noisenap.figures import SensorLevel, list_levels
from noisenap.figures.history import Format, LevelQuery
from noisenap.figures.spans import parse_bounds
from noisenap.ingest.gateway import store_upload
from noisenap.ingest.minutes import Receipt
from noisenap.levels.importing import Imported, OnConflict, import_file
from noisenap.sensors import Sensor, get_sensor, list_sensors
from noisenap.sensors.models import Line
from noisenap.store import Site
from noisenap_analysis.errors import InputError
from noisenap_analysis.files import ReadOptions
from noisenap_analysis.files.options import MAX_STEP_S, Stamps
from noisenap_analysis.indicators import parse_step

router = APIRouter(tags=["levels"])

Step = Annotated[
    str | None,
    Query(max_length=10, description="Such as 1m, 30m, 1h, 1d or 1w. Default: as logged.", examples=["1h"]),
]
Raw = Annotated[bool, Query(description="As stored: no calibration offset, and nothing excluded.")]
ExportFormat = Annotated[Format, Query(alias="format")]

_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json", "parquet": "application/vnd.apache.parquet"}
_EXPORTED: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for media in _MEDIA_TYPES.values()}}}
_LEVEL = {"start": "2026-03-02T07:00:00+01:00", "leq": 62.1, "lmax": 74.8, "coverage": 1, "step_s": 3600}
_LEVELS_EXAMPLE = {"items": [{**_LEVEL, "stuck": False, "near_floor": False}]}
_UPLOAD_EXAMPLE = {"batch": "gateway-1", "runs": [{"start": 1767225600, "leq": [62.1, 60.3, 61.4]}]}
_FILE = {"type": "string", "format": "binary"}
_FILE_BODIES = {
    "text/csv": {
        "schema": {"type": "string"},
        "example": "timestamp,laeq\n2025-03-02 07:00,62.1\n2025-03-02 08:00,64.0\n",
    },
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
}


async def _body(request: Request) -> bytes:
    return await request.body()


async def _file(request: Request) -> bytes:
    media = request.headers.get("content-type", "")
    if not media.startswith("multipart/"):
        body = await request.body()
        if media.endswith("urlencoded") and body and b"\n" not in body and b"\r" not in body:
            raise InputError("the file came as one line; with curl, send it by --data-binary, not -d", "file")
        return body
    async with request.form(max_files=1, max_fields=20) as form:
        if not isinstance(upload := form.get("file"), UploadFile) or len(form) > 1:
            raise InputError(
                "send the file as the body or as the form's only field, `file`; options go in the query", "file"
            )
        return await upload.read()


def _read_options(
    timezone: Annotated[Line | None, Query(description="The file's zone. Default: the sensor's.")] = None,
    time_column: Line | None = None,
    level_column: Line | None = None,
    sensor: Annotated[Line | None, Query(description="Which sensor of a many-sensor file.")] = None,
    sensor_column: Line | None = None,
    sheet: Line | None = None,
    day_first: bool | None = None,
    stamps: Stamps | None = None,
    step: Annotated[int | None, Query(ge=1, le=MAX_STEP_S, description="The seconds that each level lasted.")] = None,
) -> ReadOptions:
    return ReadOptions(timezone, time_column, level_column, sensor, sensor_column, sheet, day_first, stamps, step)


def _query(sensor: Sensor, since: str | None, until: str | None, step: str | None, raw: bool) -> LevelQuery:
    return LevelQuery(*parse_bounds(sensor.timezone, since, until), parse_step(step) if step else None, raw)


def _download(site: Site, queries: list[tuple[Sensor, LevelQuery]], form: Format, name: str) -> StreamingResponse:
    from noisenap.figures.export import export_levels  # pyarrow would slow every server's start

    headers = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return StreamingResponse(export_levels(site.database, queries, form), 200, headers, _MEDIA_TYPES[form])


@router.get("/sensors/{id}/levels", responses={200: {"content": {"application/json": {"example": _LEVELS_EXAMPLE}}}})
def get_levels(
    request: Request,
    site: CurrentSite,
    sensor: CurrentSensor,
    since: From = None,
    until: To = None,
    step: Step = None,
    raw: Raw = False,
    limit: Annotated[int, Query(ge=1, le=100_000, description="The most items in one page.")] = 20_000,
) -> Page[SensorLevel]:
    """Measured levels by the sensor's clock. A step with no measurement is absent."""
    found = list_levels(site.database, sensor, _query(sensor, since, until, step, raw), limit + 1)
    return page_of(request, found, limit, "from", lambda _: int(found[limit].start.timestamp()))


@router.get("/sensors/{id}/export", response_class=StreamingResponse, responses=_EXPORTED)
def export_sensor(
    site: CurrentSite,
    sensor: CurrentSensor,
    form: ExportFormat = "csv",
    since: From = None,
    until: To = None,
    step: Step = None,
    raw: Raw = False,
) -> StreamingResponse:
    """The same levels as one streamed file, however long the span."""
    return _download(site, [(sensor, _query(sensor, since, until, step, raw))], form, sensor.id)


@router.get("/export", response_class=StreamingResponse, responses=_EXPORTED)
def export_sensors(
    site: CurrentSite,
    sensor: Annotated[list[str] | None, Query(max_length=1000, description="Repeat it for each. Default: all.")] = None,
    form: ExportFormat = "csv",
    since: From = None,
    until: To = None,
    step: Step = None,
    raw: Raw = False,
) -> StreamingResponse:
    """Several sensors' levels in one file, one sensor after another."""
    with site.database.read() as db:
        sensors = [get_sensor(db, sensor_id) for sensor_id in dict.fromkeys(sensor)] if sensor else list_sensors(db)
    return _download(site, [(one, _query(one, since, until, step, raw)) for one in sensors], form, "levels")


@router.post(
    "/sensors/{id}/import",
    openapi_extra={"requestBody": {"required": True, "content": _FILE_BODIES}},
)
def import_levels(
    site: CurrentSite,
    target: CurrentSensor,
    author: CurrentAuthor,
    options: Annotated[ReadOptions, Depends(_read_options)],
    content: Annotated[bytes, Depends(_file)],
    name: Annotated[Line, Query(description="What messages and the change log call the file.")] = "the file",
    on_conflict: Annotated[OnConflict, Query(description="What to do where other levels are stored.")] = "refuse",
    dry_run: bool = False,
) -> Imported:
    """Store a CSV, TSV or xlsx file's levels: all of them, or none. Sending it again changes nothing."""
    return import_file(site.database, target, content, name, options, author, on_conflict, dry_run)


@router.post(
    "/sensors/{id}/levels",
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"type": "object"}, "example": _UPLOAD_EXAMPLE}},
        }
    },
)
def upload_levels(site: CurrentSite, sensor: CurrentSensor, payload: Annotated[bytes, Depends(_body)]) -> Receipt:
    """For a gateway without MQTT: the `levels` message of the sensor protocol, answered with its receipt."""
    return store_upload(site, sensor.id, payload)
