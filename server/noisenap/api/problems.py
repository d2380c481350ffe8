"""Every error as `{"detail", "field"}`."""

import json

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from noisenap.errors import Conflict, NotFound, TooLarge
from noisenap.sensors.models import ID_PATTERN, LINE_PATTERN
from noisenap.store import DATABASE_DOWN
from noisenap.tokens import NAME_PATTERN
from noisenap_analysis.errors import InputError

log = structlog.get_logger(__name__)

_STATUSES = {NotFound: 404, Conflict: 409, TooLarge: 413}
_PATTERNS = {
    ID_PATTERN: "use 1 to 64 letters, digits, - and _, starting with a letter or a digit",
    LINE_PATTERN: "it must be one line of text, with no tab or other control character",
    NAME_PATTERN: "use 1 to 64 letters, digits and _ . @ -, starting with a letter or a digit",
}


class Problem(BaseModel):
    """What went wrong, and what to do about it."""

    detail: str = Field(examples=['"Madrid" is not a time zone; use an IANA name such as Europe/Madrid'])
    field: str | None = Field(None, description="The field or parameter at fault, if it is one.", examples=["timezone"])


def problem(status: int, detail: str, field: str | None = None, headers: dict[str, str] | None = None) -> Response:
    """An error response."""
    # Messages quote the user's input, which may hold lone surrogates; only ASCII escapes can carry those.
    content = json.dumps({"detail": detail, "field": field})
    return Response(content, status, headers, "application/json")


def problem_for(error: Exception) -> Response:
    """The response for one of HANDLED."""
    if isinstance(error, InputError):
        return problem(_STATUSES.get(type(error), 422), str(error), error.field)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return problem(422, f"the body is not JSON: {first['ctx']['error']} at character {first['loc'][-1]}")
        if first["loc"] == ("body",) and isinstance(first["input"], bytes):
            return problem(422, "send the body as JSON, with the header `Content-Type: application/json`", "body")
        field = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
        reason = _PATTERNS.get(first.get("ctx", {}).get("pattern")) or first["msg"].removeprefix("Value error, ")
        return problem(422, f"{field}: {reason}", field)
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=dict(error.headers or {}))
    log.error("database unavailable", reason=str(getattr(error, "orig", error)))
    return problem(503, "the database is not answering; try again shortly", headers={"Retry-After": "5"})


HANDLED = (InputError, RequestValidationError, HTTPException, *DATABASE_DOWN)


def handle_errors(app: FastAPI) -> None:
    """Answer the expected errors in that form."""

    async def answer(_request: Request, error: Exception) -> Response:
        return problem_for(error)

    for kind in HANDLED:
        app.add_exception_handler(kind, answer)
