"""The `remote` part of a status, which docs/updates.md describes."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from noisenap.protocol import Count, Word

Kind = Literal["settings", "firmware"]


class Download(BaseModel):
    """How much of a build the sensor holds."""

    build: Word
    offset: Count


class Outcome(BaseModel):
    """How an order ended."""

    order: Word
    error: Word | None = None


class Remote(BaseModel):
    """What a sensor says of its updates."""

    build: Word | None = None
    trial: Word | None = None
    download: Download | None = None
    outcomes: dict[str, Outcome] = {}


def remote_part(status: Mapping[str, Any]) -> Remote | None:
    """None for a sensor that does not take updates, or whose report makes no sense."""
    try:
        return Remote.model_validate(status["remote"]) if "remote" in status else None
    except ValidationError:
        return None
