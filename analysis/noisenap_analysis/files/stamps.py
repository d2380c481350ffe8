"""Dates and times in the spellings that meters, portals and spreadsheets use."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.files.shapes import MOST_STRANGE_SHAPES, Shape, shape_of, shapes
from noisenap_analysis.files.sheets import Texts
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.localtime import DAY_S

FIRST_YEAR, LAST_YEAR = 1980, 2099

# Three letters name a month in English, Spanish, Catalan, Italian, Dutch or German.
_MONTH_NAMES = "jan ene gen,feb,mar mrt maa,apr abr,may mai mag mei,jun giu,jul lug,aug ago,sep set,oct okt ott,nov,dec dic des dez"  # noqa: E501
_MONTHS = {name.encode(): n for n, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_ZONES = {b"z": 0, b"utc": 0, b"gmt": 0, b"wet": 0, b"west": 1, b"cet": 1, b"cest": 2, b"eet": 2, b"eest": 3}
_SPREADSHEET_EPOCH_DAYS = 25_569

_NAME = rb"(?P<name>" + b"|".join(_MONTHS) + rb")[a-z]*\.?"
_YEAR = rb"(?P<year>0000|00)"
_DATES = (
    rb"(?P<year>0000)[-/. ] ?(?P<month>00?)[-/. ] ?(?P<day>00?)\.?",
    rb"(?P<first>00?)(?P<mark>[-/.]) ?(?P<second>00?)[-/.] ?" + _YEAR,
    rb"(?P<day>00?)(?:st|nd|rd|th|\.)?[-/ ]?" + _NAME + rb",?[-/ ]?" + _YEAR,
    _NAME + rb"[-/ ](?P<day>00?)(?:st|nd|rd|th)?,?[-/ ]" + _YEAR,
    rb"(?P<year>0000)[-/ ]" + _NAME + rb"[-/ ](?P<day>00?)",
    rb"(?P<year>0000)(?P<month>00)(?P<day>00)",
    rb"(?P<serial>0{5})(?:[.,](?P<places>0+))?",
)
_TIME = (
    rb"(?P<hour>00?)(?:[:.h]?(?P<minute>00)(?:[:.]?(?P<seconds>00)(?:[.,:](?P<fraction>0+))?)?)?h?"
    rb"(?:(?:\s|\xe2\x80\xaf)*(?P<half>[ap])\.? ?m\.?)?"
    rb"\s*(?P<zone>" + b"|".join(_ZONES) + rb")?(?:(?P<sign>[-+])(?P<hours>00?)(?::?(?P<minutes>00))?)?(?: utc)?"
)
_WEEKDAY = rb"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PATTERNS = [
    re.compile(rb"\s*" + pattern + rb"\s*", re.IGNORECASE)
    for pattern in (
        *(_WEEKDAY + date + rb"(?:(?:[t_]|,?\s+(?:- |at )?|,)" + _TIME + rb")?" for date in _DATES),
        rb"(?P<year>0000)(?P<month>00)(?P<day>00)(?P<hour>00)(?P<minute>00)(?P<seconds>00)?",
        rb"(?P<epoch>0{9,10})(?:[.,]?(?P<fraction>0{3}|0{6}|0{9})|[.,](?P<places>0+))?",
    )
]
_TIME_OF_DAY = re.compile(rb"(?=00?[:h]00)" + _TIME, re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class WrittenTimes:
    """`wall` is the clock as written, in seconds since 1970, NaN if unreadable. `offset` is NaN where none is given."""

    wall: Floats
    offset: Floats
    day_first: bool | None
    has_hour_24: bool


def kind_of(text: str) -> str | None:
    """What a cell looks like: a `stamp`, a `date`, a `time`, or a `number` that could count seconds or days."""
    shape = shape_of(text)
    if match := _match(shape):
        if re.fullmatch(rb"[0.,]+", shape) and "mark" not in match.groupdict() and shape.count(b".") < 2:
            return "number"
        return "stamp" if match["hour"] else "date"
    return "time" if _TIME_OF_DAY.fullmatch(shape) else None


def parse_stamps(cells: Texts, day_first: bool | None, name: str) -> WrittenTimes:
    """Read every cell. Whether 01/02/2024 is in February comes from `day_first`, or from the file's other dates."""
    wall, offset = np.full(len(cells), np.nan), np.full(len(cells), np.nan)
    undecided, strange, has_hour_24 = [], 0, False
    for shape in shapes(cells):
        if not (match := _match(shape.text)):
            if (strange := strange + 1) > MOST_STRANGE_SHAPES:
                raise InputError(f"{name} has thousands of cells among its times that are not times", "time_column")
            continue
        fields = _Fields(shape, match)
        has_hour_24 = has_hour_24 or bool((fields["hour"] == 24).any())
        if fields.has("epoch"):
            wall[shape.rows] = fields["epoch"] + fields.fraction("fraction") + fields.fraction("places")
            offset[shape.rows] = 0
        elif fields.has("serial"):
            days = fields["serial"] + fields.fraction("places") - _SPREADSHEET_EPOCH_DAYS
            wall[shape.rows] = np.round(days * DAY_S) + fields.time_of_day()
        else:
            offset[shape.rows] = fields.offset()
            if fields.has("first"):
                undecided.append(fields)
            else:
                month = _MONTHS[match["name"].lower()] if fields.has("name") else fields["month"]
                wall[shape.rows] = fields.wall(month, fields["day"])
    _check_offsets(offset, cells, name)
    _check_short_years([fields for fields in undecided if len(fields.match["year"]) == 2], cells, name)
    if undecided and day_first is None:
        day_first = _day_comes_first(undecided, cells, name)
    for fields in undecided:
        month, day = ("second", "first") if day_first else ("first", "second")
        wall[fields.shape.rows] = fields.wall(fields[month], fields[day])
    return WrittenTimes(wall, offset, day_first if undecided else None, has_hour_24)


@lru_cache(maxsize=4096)
def _match(shape: bytes) -> re.Match[bytes] | None:
    if b"00" not in shape or len(shape) > 64:
        return None
    return next(filter(None, (pattern.fullmatch(shape) for pattern in _PATTERNS)), None)


@dataclass(frozen=True)
class _Fields:
    shape: Shape
    match: re.Match[bytes]

    def has(self, group: str) -> bool:
        return group in self.match.re.groupindex and self.match[group] is not None

    def __getitem__(self, group: str) -> Floats:
        return self.shape.digits(self.match.span(group) if self.has(group) else (0, 0))

    def fraction(self, group: str) -> Floats | float:
        return self.shape.fraction(self.match.span(group)) if self.has(group) else 0.0

    def offset(self) -> Floats | float:
        if self.has("sign"):
            seconds = self["hours"] * 3600 + self["minutes"] * 60
            return -seconds if self.match["sign"] == b"-" else seconds
        return _ZONES[self.match["zone"].lower()] * 3600.0 if self.has("zone") else np.nan

    def time_of_day(self) -> Floats:
        hour, minute, second = self["hour"], self["minute"], self["seconds"]
        valid = (minute < 60) & (second <= 60)
        if self.has("half"):
            valid &= hour <= 12
            hour = hour % 12 + (12 if self.match["half"].lower() == b"p" else 0)
        seconds = hour * 3600 + minute * 60 + second
        return np.where(valid & (seconds <= DAY_S), seconds + self.fraction("fraction"), np.nan)

    def wall(self, month: Floats | int, day: Floats) -> Floats:
        year = self["year"]
        if len(self.match["year"]) == 2:
            year += np.where(year < FIRST_YEAR % 100, 2000, 1900)
        months = ((year - 1970) * 12 + month - 1).astype(np.int64)
        starts = _month_starts(int(months.min()), int(months.max()))
        months -= months.min()
        days = starts[months] + day - 1
        valid = (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[months + 1])
        return np.where(valid, days * DAY_S + self.time_of_day(), np.nan)


def _month_starts(first: int, last: int) -> NDArray[np.int64]:
    return np.arange(first, last + 2).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _check_offsets(offset: Floats, cells: Texts, name: str) -> None:
    given = np.flatnonzero(~np.isnan(offset[:100]))
    if len(np.unique(offset[given])) > 3:
        example = cells.item(given[0]).decode(errors="replace").strip()
        raise InputError(
            f'{name}: "{example}" looks like a range of times, not a time with a UTC offset; keep only the start',
            "time_column",
        )


def _check_short_years(short: list[_Fields], cells: Texts, name: str) -> None:
    if short:
        years, firsts = (np.unique(np.concatenate([fields[part] for fields in short])) for part in ("year", "first"))
        if len(years) > len(firsts):
            example = cells[short[0].shape.rows][0].decode(errors="replace").strip()
            raise InputError(
                f'{name}: "{example}" seems to start with a year of two digits; write it with four', "time_column"
            )


def _day_comes_first(undecided: list[_Fields], cells: Texts, name: str) -> bool:
    # Counting lets one mistyped date be reported as such, instead of turning the whole file round.
    firsts, seconds = (sum(int((fields[part] > 12).sum()) for fields in undecided) for part in ("first", "second"))
    if firsts or seconds:
        return firsts >= seconds
    for fields in undecided:
        differ = fields["first"] != fields["second"]
        if fields.match["mark"] != b"." and differ.any():  # nobody writes the month first with dots
            example = cells[fields.shape.rows][differ][0].decode(errors="replace").strip()
            raise InputError(
                f'{name}: "{example}" could have the day or the month first; say --day-first or --month-first',
                "day_first",
            )
    return True
