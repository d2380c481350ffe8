"""Rows and columns of text, from a CSV, TSV or xlsx file."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.files.workbooks import cell_texts, read_workbook

MAX_BYTES = 256 * 2**20
MAX_ROWS = 10_000_000
MAX_CELL_BYTES = 64
_SAMPLE_BYTES = 2**18
_LONG_LINE_BYTES = 2**20

Source = str | PathLike[str] | bytes
Texts = NDArray[np.bytes_]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A text file with its separator, or one sheet of a workbook."""

    name: str
    content: bytes | list[list[Any]]
    separator: str = ""
    title: str | None = None
    decode_errors: str = "strict"

    def rows(self, most: int | None = None) -> Iterator[tuple[int, list[str]]]:
        """The number and trimmed cells of each row that holds anything, among the first `most`."""
        for line, cells in islice(self._all_rows(0), most):
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield line, cells

    def columns(self, indexes: Sequence[int], after_line: int, widths: Sequence[int]) -> list[Texts]:
        """Whole columns as UTF-8, for the price of numpy's parser where the rows are regular.

        `widths` are the bytes that cells are expected to need. Entry `i` comes from `line_of(i, after_line)`.
        """
        if not isinstance(self.content, bytes):
            rows = self.content[after_line:]
            return [_encoded(cell_texts([cells[index] for cells in rows])) for index in indexes]
        if b' "' not in self.content:
            fields = [(f"f{place}", f"S{width + 1}") for place, width in enumerate(widths)]
            try:
                with warnings.catch_warnings(action="ignore"):
                    table = np.loadtxt(
                        self._text("latin-1"),  # hands every byte through unchanged
                        dtype=fields,
                        delimiter=self.separator,
                        quotechar='"',
                        comments=None,
                        skiprows=after_line,
                        usecols=indexes,
                        ndmin=1,
                    )
            except ValueError:
                pass  # a short row, such as a footer
            else:
                found = [np.ascontiguousarray(table[field]) for field, _ in fields]
                cut = any(cells.view(np.uint8)[cells.itemsize - 1 :: cells.itemsize].any() for cells in found)
                if not cut and (b'"' not in self.content or len(table) == self._filled_lines(after_line)):
                    return found
        picked: list[list[str]] = [[] for _ in indexes]
        for _, cells in self._all_rows(after_line):
            for column, index in zip(picked, indexes, strict=True):
                column.append(cells[index] if index < len(cells) else "")
        return list(map(_encoded, picked))

    def line_of(self, entry: int, after_line: int) -> int:
        """The line that an entry of `columns` came from."""
        return next(islice(self._all_rows(after_line), entry, None), (after_line + entry + 1, []))[0]

    def _filled_lines(self, after_line: int) -> int:
        return sum(line != "\n" for line in islice(self._text("latin-1"), after_line, None))

    def _text(self, encoding: str) -> io.TextIOWrapper:
        assert isinstance(self.content, bytes)
        return io.TextIOWrapper(io.BytesIO(self.content), encoding, self.decode_errors)

    def _all_rows(self, after_line: int) -> Iterator[tuple[int, list[str]]]:
        if not isinstance(self.content, bytes):
            yield from enumerate(map(cell_texts, self.content[after_line:]), after_line + 1)
            return
        lines = islice(self._text("utf-8"), after_line, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        line = after_line + 1
        try:
            for cells in reader:
                if after_line + reader.line_num > line and self._swallows_rows(cells):
                    raise csv.Error("a quoted cell runs on over the next rows")
                if cells:
                    yield line, cells
                line = after_line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.name} line {line}: {error}; look for an unclosed quote", "file") from None
        except UnicodeDecodeError:
            raise _not_text(self.name) from None

    def _swallows_rows(self, cells: list[str]) -> bool:
        inner = (line for cell in cells for line in cell.split("\n")[1:])
        return any(line.count(self.separator) >= max(1, len(cells) - 1) and re.search(r"\d", line) for line in inner)


def open_sheets(source: Source, name: str | None, title: str | None, decode_errors: str = "strict") -> list[Sheet]:
    """The file's sheets, or only the one called `title`. A text file is one sheet."""
    name = name or ("the file" if isinstance(source, bytes) else Path(source).name)
    data = read_source(source, name)
    if data.startswith(b"PK\x03\x04"):
        book = read_workbook(data, name)
        titles = [found for found in book if title is None or found.casefold() == title.casefold()]
        if not titles:
            raise InputError(f'{name} has no sheet "{title or "with cells"}"; it has {", ".join(book)}', "sheet")
        return [Sheet(name, book[found], title=found) for found in titles]
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" in data[:16] or data.startswith((b"\x1f\x8b", b"\xd0\xcf", b"%PDF", b"PAR1")):
        raise _not_text(name)
    if not data or data.isspace():
        raise InputError(f"{name} is empty", "file")
    if any(ending in data and data.count(ending) > MAX_ROWS for ending in (b"\n", b"\r")):
        raise InputError(f"{name} has over {MAX_ROWS:,} lines; split it", "file")
    for at in range(0, len(data) - _LONG_LINE_BYTES, _LONG_LINE_BYTES):
        if all(data.find(ending, at, at + _LONG_LINE_BYTES) < 0 for ending in (b"\n", b"\r")):
            raise InputError(f"{name} has a line of over 1 MB; it should be a table with one row a line", "file")
    return [Sheet(name, data, _separator(data[:_SAMPLE_BYTES]), decode_errors=decode_errors)]


def read_source(source: Source, name: str) -> bytes:
    """The bytes, unless there are too many."""
    try:
        if not isinstance(source, bytes) and Path(source).stat().st_size <= MAX_BYTES:
            with open(source, "rb") as file:
                source = file.read(MAX_BYTES + 1)  # a pipe has no size to check first
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}", "file") from None
    if not isinstance(source, bytes) or len(source) > MAX_BYTES:
        raise InputError(f"{name} is larger than {MAX_BYTES >> 20} MB; split it", "file")
    return source


def _encoded(cells: list[str]) -> Texts:
    return np.array([cell.strip().encode()[:MAX_CELL_BYTES] for cell in cells], dtype=np.bytes_)


def _not_text(name: str) -> InputError:
    return InputError(f"{name} is neither UTF-8 text nor an xlsx workbook; save it as CSV UTF-8 or xlsx", "file")


def _separator(sample: bytes) -> str:
    if declared := re.match(rb'"?sep=([,;|\t])', sample):
        return declared[1].decode()
    lines = [re.sub(rb'"[^"]*"', b"", line) for line in sample.splitlines()[:500]]
    counts = {mark: sum(mark.encode() in line for line in lines) for mark in "\t;|"}
    other = max(counts, key=counts.__getitem__)
    commas = sum(b"," in line for line in lines)
    # A comma between digits may be a decimal mark, so it is no evidence against another separator.
    sure_commas = sum(bool(re.search(rb"(?<!\d),|,(?!\d)", line)) for line in lines)
    if counts[other] and (counts[other] >= commas or counts[other] > max(sure_commas, commas / 2)):
        return other
    return ","
