"""A user's own dates: term breaks, local holidays, festivals."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import Table, read_table
from noisenap_analysis.files.stamps import parse_stamps
from noisenap_analysis.series import DAY_TYPES
from noisenap_analysis.series.localtime import DAY_S

MOST_SPANS = 5000


def parse_dates(text: str, field: str) -> tuple[date, date]:
    """`2026-08-15`, or `2026-08-15/2026-08-21` with both ends included."""
    first, _, last = text.partition("/")
    try:
        span = date.fromisoformat(first.strip()), date.fromisoformat((last or first).strip())
    except ValueError:
        raise InputError(f'"{text}" is not a date or dates; write 2026-08-15 or 2026-08-15/2026-08-21', field) from None
    if span[1] < span[0]:
        raise InputError(f'"{text}" ends before it starts', field)
    return span


def read_calendar(path: Path, day_first: bool | None = None) -> list[tuple[date, date, str]]:
    """A table with the columns `first`, `last` and `day_type`. An empty `last` is one day; an empty type, holiday."""
    table = read_table(path)
    table = replace(table, headings=[heading.replace(" ", "_") for heading in table.headings])
    if len(table.rows) > MOST_SPANS:
        raise InputError(f"{table.name} has over {MOST_SPANS} rows; join days in a row into one", "calendar")
    firsts, lasts, types = (table.texts(table.index(name, "calendar")) for name in ("first", "last", "day_type"))
    dates = _dates(table, firsts + [last or first for first, last in zip(firsts, lasts, strict=True)], day_first)
    spans = list(zip(dates[: len(firsts)], dates[len(firsts) :], (t.lower() or "holiday" for t in types), strict=True))
    for line, (first, last, day_type) in zip(table.lines, spans, strict=True):
        if day_type not in DAY_TYPES:
            kinds = ", ".join(DAY_TYPES)
            raise InputError(f'{table.name} line {line}: "{day_type}" is not a day type; use {kinds}', "calendar")
        if last < first:
            raise InputError(f"{table.name} line {line}: {first} to {last} ends before it starts", "calendar")
    return spans


def _dates(table: Table, cells: list[str], day_first: bool | None) -> list[date]:
    seconds = parse_stamps(np.array([cell.encode()[:64] for cell in cells]), day_first, table.name).wall
    if (unreadable := np.isnan(seconds)).any():
        place = int(unreadable.argmax())
        line = table.lines[place % len(table.lines)]
        raise InputError(f'{table.name} line {line}: "{cells[place]}" is not a date; write 2026-03-30', "calendar")
    return (seconds // DAY_S).astype("datetime64[D]").tolist()
