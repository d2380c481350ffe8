"""What is known about a sensor."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from noisenap_analysis.indicators.periods import Periods, parse_periods
from noisenap_analysis.series import Calendar, zone_info

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"

# One line of users' text. PostgreSQL cannot store NUL, and control characters would forge log and mail lines.
LINE_PATTERN = r"^[^\x00-\x1f\x7f]*$"
Line = Annotated[str, Field(max_length=200, pattern=LINE_PATTERN)]
Indicator = Literal["leq", "lday", "levening", "lnight", "lden"]


def _known_zone(name: str) -> str:
    zone_info(name)
    return name


def _known_holidays(code: str) -> str:
    Calendar(code)
    return code.upper()


def _known_periods(text: str) -> str:
    parse_periods(text)
    return text


def _forwards(span: "CalendarSpan") -> "CalendarSpan":
    Calendar(spans=((span.first, span.last, span.day_type),))
    return span


Zone = Annotated[Line, AfterValidator(_known_zone)]


class CalendarSpan(BaseModel):
    """Dates that are of another type than the public calendar says, such as a term break."""

    first: date
    last: date
    day_type: Literal["working", "saturday", "holiday"] = "holiday"


class SensorChanges(BaseModel):
    """The details that can be changed. In a PATCH, those left out stay as they are."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    timezone: Zone = "UTC"
    holidays: Annotated[Line, AfterValidator(_known_holidays)] | None = Field(None, examples=["ES-CT"])
    calendar: list[Annotated[CalendarSpan, AfterValidator(_forwards)]] = Field([], max_length=500)
    periods: Annotated[Line, AfterValidator(_known_periods)] = Field(
        "eu", description="A preset, or the hours at which day, evening and night start, such as 7,19,23."
    )
    name: Line | None = Field(None, examples=["Library entrance"])
    place: Line | None = None
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    tags: list[Line] = Field([], max_length=50)
    limits: dict[Indicator, Annotated[float, Field(ge=10, le=150)]] = Field({}, examples=[{"lden": 53, "lnight": 45}])
    board: Line | None = Field(None, examples=["pico-w"])
    meter: Line | None = Field(None, examples=["pcb-artists"])
    battery_mah: float | None = Field(None, gt=0, le=1e7, description="Leave out for a sensor on mains power.")
    low_battery_v: float = Field(3.5, ge=0, le=60)


class NewSensor(SensorChanges):
    """A sensor to register."""

    id: str = Field(pattern=ID_PATTERN, examples=["library"])
    timezone: Zone = Field(examples=["Europe/Madrid"])  # pyright: ignore[reportGeneralTypeIssues]


class Sensor(NewSensor):
    """A registered sensor."""

    key: int = Field(0, exclude=True)
    created_at: datetime
    updated_at: datetime
    revoked: bool

    @property
    def day_calendar(self) -> Calendar:
        """Its public holidays and its own spans."""
        return Calendar(self.holidays, tuple((span.first, span.last, span.day_type) for span in self.calendar))

    @property
    def day_periods(self) -> Periods:
        """Its day, evening and night."""
        return parse_periods(self.periods)


class Credentials(BaseModel):
    """A sensor's broker account. The password is shown this once."""

    username: str
    password: str
