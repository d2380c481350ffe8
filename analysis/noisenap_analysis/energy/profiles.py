"""What boards and meters draw."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import Field

from noisenap_analysis.errors import InputError
from noisenap_analysis.record import Record

Milliamps = Annotated[float, Field(ge=0, le=10_000)]
Seconds = Annotated[float, Field(ge=0, le=600)]


class BoardProfile(Record):
    """A board's current in each state, and how long its chores take."""

    measuring_ma: Milliamps = Field(gt=0)
    asleep_ma: Milliamps
    radio_ma: Milliamps
    checkin_s: Seconds
    wake_s: Seconds


class MeterProfile(Record):
    """A meter's current, and how long it takes to settle."""

    measuring_ma: Milliamps
    asleep_ma: Milliamps
    warmup_s: Seconds


class Profiles(Record):
    """Boards and meters by name."""

    boards: dict[str, BoardProfile]
    meters: dict[str, MeterProfile]

    def board(self, name: str) -> BoardProfile:
        """The board of that name."""
        if name not in self.boards:
            raise InputError(f'there is no profile for the board "{name}"; use {", ".join(self.boards)}', "board")
        return self.boards[name]

    def meter(self, name: str) -> MeterProfile:
        """The meter of that name."""
        if name not in self.meters:
            raise InputError(f'there is no profile for the meter "{name}"; use {", ".join(self.meters)}', "meter")
        return self.meters[name]


def profiles_text() -> str:
    """The built-in profiles as TOML, with where each figure comes from."""
    return files("noisenap_analysis.energy").joinpath("profiles.toml").read_text(encoding="utf-8")


@cache
def built_in_profiles() -> Profiles:
    """The profiles that ship with the package."""
    return Profiles.model_validate(tomllib.loads(profiles_text()))


def edited_profiles(toml: str, source: str = "profiles") -> Profiles:
    """The built-in profiles with a user's values laid over them."""
    try:
        edits = tomllib.loads(toml)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not TOML: {error}", "profiles") from None
    return Profiles.checked(_overlaid(built_in_profiles().model_dump(), edits), source)


def _overlaid(base: Any, edits: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(edits, dict)):
        return edits
    return base | {key: _overlaid(base.get(key), value) for key, value in edits.items()}
