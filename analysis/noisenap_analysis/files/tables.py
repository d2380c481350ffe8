"""A plain table under one row of headings."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.files.numbers import parse_numbers
from noisenap_analysis.files.sheets import MAX_CELL_BYTES, Sheet, Source, open_sheets
from noisenap_analysis.series.decibels import Floats

_MAX_TITLE_ROWS = 50
_UNIT = re.compile(r"|-|\[.*\]|\(.*\)")
_SUMMARY = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_THOUSANDS_MARKS = ",. \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'"
_GROUPED = re.compile(rf"[-+]?[1-9]\d{{0,2}}([{_THOUSANDS_MARKS}])\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+")


@dataclass(frozen=True, eq=False)
class Table:
    """Trimmed text cells. Every row is as long as `headings`, and `lines` has its line number in the file."""

    name: str
    headings: list[str]
    rows: list[list[str]]
    lines: list[int]

    def index(self, heading: str, field: str | None = None) -> int:
        """The place of a column, named by its heading in any letter case or by its number from 1."""
        return find_column(self.headings, heading, self.name, field)

    def texts(self, index: int) -> list[str]:
        """One column's cells."""
        return [row[index] for row in self.rows]

    def numbers(self, index: int) -> Floats | None:
        """One column's numbers, with either decimal mark and NaN for an empty cell; None if it holds other text."""
        cells = np.array([text.encode()[:MAX_CELL_BYTES] for text in self._without_thousands_marks(index)])
        values, unreadable = parse_numbers(cells)
        numbers = cells[~np.isnan(values)].tobytes()
        return None if unreadable.any() or (b"." in numbers and b"," in numbers) else values

    def _without_thousands_marks(self, index: int) -> list[str]:
        texts = self.texts(index)
        first = next(filter(None, map(_GROUPED.fullmatch, texts)), None)
        if not first or not all(_GROUPED.fullmatch(text) for text in texts if first[1] in text):
            return texts
        mark = first[1]
        # 1,250 may be over a thousand or one and a quarter. A second mark settles it, or the table's other numbers.
        doubtful = all(_DECIMAL.fullmatch(text) for text in texts if mark in text)
        if not doubtful or self._decimal_marks == {".", ","} - {mark}:
            return [text.replace(mark, "") for text in texts]
        if mark == "," and self._decimal_marks != {","} and any(map(str.isdigit, texts)):
            raise InputError(
                f'{self.name} line {self.lines[texts.index(first[0])]}: the comma in "{first[0]}" could mark thousands '
                f"or decimals; save the table with decimal points and no thousands separators",
                "file",
            )
        return texts

    @cached_property
    def _decimal_marks(self) -> set[str]:
        decimals = filter(None, (_DECIMAL.fullmatch(text) for row in self.rows for text in row))
        return {number[1] for number in decimals if not _GROUPED.fullmatch(number[0])}


def read_table(source: Source, name: str | None = None, sheet: str | None = None) -> Table:
    """A CSV, TSV or xlsx table, less titles, units, a total, blank rows and empty columns; of sheets, the largest."""
    sheets = open_sheets(source, name, sheet)
    table = max(map(_table, sheets), key=lambda found: len(found.rows) * len(found.headings))
    if not table.rows:
        raise InputError(f"{table.name} has no rows under its headings", "file")
    return table


def find_column(headings: list[str], wanted: str, name: str, field: str | None) -> int:
    """The place of a column, named by its heading in any letter case or by its number from 1."""
    for spell in (str, lambda text: "".join(text.casefold().split())):
        spelled = [spell(heading) for heading in headings]
        if spelled.count(spell(wanted)) > 1:
            raise InputError(f'{name} has several columns called "{wanted}"; give the number of one', field)
        if spell(wanted) in spelled:
            return spelled.index(spell(wanted))
    if wanted in map(str, range(1, len(headings) + 1)):
        return int(wanted) - 1
    raise InputError(f'{name} has no column "{wanted}"; its columns are {listed(headings)}', field)


def listed(names: list[str], most: int = 30) -> str:
    """Names for a message."""
    shown = [f'"{" ".join(name[:40].split())}"' for name in names if name]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "1,800 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _table(sheet: Sheet) -> Table:
    rows = [(line, cells) for line, cells in sheet.rows() if not cells[0].startswith("sep=")]
    if not rows:
        return Table(sheet.name, [], [], [])
    reaches = [max(place for place, cell in enumerate(cells) if cell) + 1 for _, cells in rows]
    usual = max(Counter(reaches).most_common(), key=lambda pair: pair[::-1])[0]
    # A title or a line of metadata stops short of the table's width, or has holes that headings would not.
    filled = [sum(map(bool, cells)) for _, cells in rows[:_MAX_TITLE_ROWS]]
    enough = min(max(filled), max(2, max(filled) // 2 + 1))
    first = next((place for place, count in enumerate(filled) if count >= enough and reaches[place] >= usual), 0)
    width = reaches[first]
    for (line, _), reach in zip(rows[first:], reaches[first:], strict=True):
        if reach > len(rows[first][1]):
            raise InputError(
                f"{sheet.name} line {line} has {reach} cells under {width} headings; "
                f"put quotes round a cell that holds the separator",
                "file",
            )
    width = max(reaches[first:])
    rows = rows[first:]
    if len(rows) > 2 and all(_UNIT.fullmatch(cell) for cell in rows[1][1]):
        del rows[1]
    labels = [next(filter(None, cells)) for _, cells in rows]
    if len(rows) > 2 and _SUMMARY.fullmatch(labels[-1]) and labels.count(labels[-1]) == 1:
        del rows[-1]
    padded = [cells[:width] + [""] * (width - len(cells)) for _, cells in rows]
    kept = [index for index in range(width) if any(cells[index] for cells in padded)]
    if len(kept) < width:
        padded = [[cells[index] for index in kept] for cells in padded]
    return Table(sheet.name, padded[0], padded[1:], [line for line, _ in rows[1:]])
