"""The cells of an xlsx workbook."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from datetime import datetime, time, timedelta
from typing import Any

from noisenap_analysis.errors import InputError

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 20_000_000
_MAX_TEXT_BYTES = 2**31

_CELL = re.compile(rb"c(?<=[<:]c)(?=[\s>/])")  # a pattern that starts with a rare letter is found sooner
_USUAL_CELL = re.compile(rb'<c r="([A-Z])\d{1,6}"(?: s="\d+")?(?: t="\w+")? ?/?>')
_ROW = re.compile(rb"<(?:\w+:)?row[\s>/]")
_COLUMN_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")
_ROW_REFERENCE = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,18})""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["'](\d{1,18})""")


def read_workbook(data: bytes, name: str) -> dict[str, list[list[Any]]]:
    """Each sheet's rows by the sheet's name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        _check_size(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = ((title, book.get_sheet_by_name(title, load_merged_cells=False)) for title in titles)
        return {title: sheet.to_python(skip_empty_area=False) for title, sheet in sheets}
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} is a damaged workbook ({error}); save it again as xlsx or CSV", "file") from None


def cell_texts(cells: Iterable[Any]) -> list[str]:
    """Cells as a CSV file would spell them."""
    return [_SPELLINGS.get(type(cell), str)(cell) for cell in cells]


def _check_size(data: bytes, name: str) -> None:
    # calamine allocates the whole rectangle round a sheet's cells and copies a shared string into every cell that
    # uses it, so a workbook of a few kilobytes can ask for more memory than there is, which aborts the process.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name} is an archive but not an xlsx workbook; unpack it, or save it as CSV", "file")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV", "file")
        members = [archive.read(member) for member in archive.infolist()]
    sheets = [xml for xml in members if b"sheetData" in xml]
    strings = [xml for xml in members if b"sst" in xml[:1000]]
    longest_text = max((len(text) for xml in strings for text in xml.split(b"si>")), default=0)
    declared = sum(int(count) for xml in strings for count in _STRING_COUNT.findall(xml))
    for measure in (_quick_bound, _rectangle):
        cells = declared + sum(map(measure, sheets))
        if cells <= MAX_CELLS and cells * longest_text <= _MAX_TEXT_BYTES * 8:
            return
    raise InputError(f"{name} spans over {MAX_CELLS:,} cells or too much text; save the table as CSV", "file")


def _quick_bound(xml: bytes) -> float:
    """At least `_rectangle`, in a fifth of its time, where all cells are written the usual way within A1:Z999999."""
    letters = _USUAL_CELL.findall(xml)
    if len(_CELL.findall(xml)) > len(letters):
        return math.inf
    return (ord(max(set(letters))) - 64) * 10**6 if letters else 0


def _rectangle(xml: bytes) -> int:
    letters = _COLUMN_REFERENCE.findall(xml)
    last = max({column.upper() for column in set(letters)}, key=lambda column: (len(column), column), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(last[:8][::-1]))
    height = max(map(int, set(_ROW_REFERENCE.findall(xml))), default=0)
    if len(_CELL.findall(xml)) > len(letters):
        rows = _ROW.split(xml)
        width += max(len(_CELL.findall(row)) for row in rows)
        height += len(rows)
    return width * height


def _duration_text(cell: timedelta) -> str:
    minutes, seconds = divmod(round(cell.total_seconds()), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


_SPELLINGS: dict[type, Callable[[Any], str]] = {
    float: lambda cell: str(int(cell) if cell.is_integer() else cell),
    datetime: datetime.isoformat,
    time: time.isoformat,
    timedelta: _duration_text,
}
