"""What a user can say about a level file when the file does not say it."""

from dataclasses import dataclass
from typing import Literal

from noisenap_analysis.errors import InputError
from noisenap_analysis.series import zone_info

MAX_STEP_S = 3600

Stamps = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader. Columns are named by heading or by number from 1.

    `step` overrules the file. `expected_step` is a caller's hint for a file that holds only a few blocks a day, whose
    gaps may all be longer than its intervals.
    """

    timezone: str | None = None
    time_column: str | None = None
    level_column: str | None = None
    sensor: str | None = None
    sensor_column: str | None = None
    sheet: str | None = None
    day_first: bool | None = None
    stamps: Stamps | None = None
    step: int | None = None
    expected_step: int | None = None

    def __post_init__(self) -> None:
        if self.timezone is not None:
            zone_info(self.timezone)
        if self.stamps not in (None, "start", "middle", "end"):
            raise InputError(f'stamps mark the start, middle or end of an interval, not "{self.stamps}"', "stamps")
        if self.step is not None and not 1 <= self.step <= MAX_STEP_S:
            raise InputError(f"a step of {self.step} s is outside 1 to {MAX_STEP_S} s", "step")
