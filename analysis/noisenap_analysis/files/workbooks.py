"""The cells of an xlsx workbook as text."""

import io
import re
import zipfile
import zlib
from datetime import datetime, time, timedelta

from noisenap_analysis.errors import InputError

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 20_000_000
_MAX_TEXT_BYTES = 2**31

_CELL = re.compile(rb"<(?:\w+:)?c[\s>/]")
_ROW = re.compile(rb"<(?:\w+:)?row[\s>/]")
_COLUMN_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")
_ROW_REFERENCE = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,18})""")
_STRING_COUNT = re.compile(rb"""uniqueCount\s*=\s*["'](\d{1,18})""")


def read_workbook(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """Each sheet's rows by the sheet's name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        _check_size(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = ((title, book.get_sheet_by_name(title, load_merged_cells=False)) for title in titles)
        return {
            title: [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)] for title, sheet in sheets
        }
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} is a damaged workbook ({error}); save it again as xlsx or CSV", "file") from None


def _check_size(data: bytes, name: str) -> None:
    # calamine allocates the whole rectangle round a sheet's cells and copies a shared string into every cell that
    # uses it, so a workbook of a few kilobytes can ask for more memory than there is, which aborts the process.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name} is an archive but not an xlsx workbook; unpack it, or save it as CSV", "file")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV", "file")
        cells = longest_text = 0
        for member in archive.infolist():
            xml = archive.read(member)
            if b"sheetData" in xml:
                cells += _rectangle(xml)
            if b"sst" in xml[:1000]:
                longest_text = max(longest_text, *map(len, xml.split(b"si>")))
                cells += sum(map(int, _STRING_COUNT.findall(xml)))
    if cells > MAX_CELLS or cells * longest_text > _MAX_TEXT_BYTES * 8:
        raise InputError(f"{name} spans over {MAX_CELLS:,} cells or too much text; save the table as CSV", "file")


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


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
