"""What the user asks for one sensor, from options or a row of a batch file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from noisenap.sensors import NewSensor
from noisenap.updates.settings import SettingsChanges, changes_from_text
from noisenap_analysis.errors import InputError

DETAILS = ("timezone", "holidays", "name", "place", "latitude", "longitude", "battery_mah")


@dataclass(frozen=True)
class Wishes:
    """Only what was given. The rest comes from the board, the server or the defaults."""

    id: str
    details: dict[str, Any]
    settings: SettingsChanges


def make_wishes(given: Mapping[str, Any], source: str = "") -> Wishes:
    """Check everything that can be checked before a board is touched. Errors start with `source`."""
    details = {name: given[name] for name in DETAILS if given.get(name) is not None}
    try:
        sensor = NewSensor.model_validate({"timezone": "UTC", **details, "id": given.get("id")})
    except ValidationError as failure:
        error = failure.errors()[0]
        field = str(error["loc"][0])
        problem = error["msg"].removeprefix("Value error, ")
        if field == "id":
            problem = "it needs 1 to 64 letters, digits, - or _, and starts with a letter or digit"
        elif error["type"] == "string_pattern_mismatch":
            problem = "it must be one line of text, with no control character"
        raise InputError(": ".join(filter(None, (source, field, problem))), field) from None
    return Wishes(sensor.id, sensor.model_dump(include=set(details)), changes_from_text(given, source))
