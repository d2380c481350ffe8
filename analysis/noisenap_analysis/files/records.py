"""The rows of a level file that hold a time: one sensor's, still in the file's order and clock."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import headings as names
from noisenap_analysis.files.layouts import Layout
from noisenap_analysis.files.numbers import parse_numbers
from noisenap_analysis.files.options import ReadOptions
from noisenap_analysis.files.sheets import MAX_CELL_BYTES, Sheet, Texts
from noisenap_analysis.files.stamps import FIRST_YEAR, LAST_YEAR, parse_stamps
from noisenap_analysis.files.tables import counted, listed
from noisenap_analysis.series.decibels import Floats

_EARLIEST, _LATEST = (np.datetime64(str(year), "s").astype(np.int64) for year in (FIRST_YEAR, LAST_YEAR + 1))


@dataclass(frozen=True, eq=False)
class Records:
    """`values` has the rows Leq, maximum and coverage. `entries` lead back to the file's lines.

    `stamps_end` is whether the layout says that a stamp marks the end of its interval.
    """

    sheet: Sheet
    layout: Layout
    stamps_end: bool
    entries: NDArray[np.intp]
    wall: Floats
    offset: Floats
    values: tuple[Floats, Floats | None, Floats | None]

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Records":
        """Only the given rows."""
        leq, *extras = self.values
        values = (leq[rows], *(None if extra is None else extra[rows] for extra in extras))
        return replace(self, entries=self.entries[rows], wall=self.wall[rows], offset=self.offset[rows], values=values)

    def line(self, row: int) -> int:
        """A row's line in the file."""
        return self.sheet.line_of(int(self.entries[row]), self.layout.header_line)

    def written(self, row: int) -> str:
        """A row's time by the file's clock."""
        return str(np.datetime64(int(self.wall[row]), "s")).replace("T", " ")


def read_records(sheet: Sheet, layout: Layout, options: ReadOptions, notes: list[str]) -> Records:
    """Parse the layout's columns. What had to be assumed or left out is added to `notes`."""
    extras = [layout.maximum, layout.coverage, 0 if layout.is_nti else None]
    wanted = sorted({*layout.time, layout.level, *layout.sensors, *(extra for extra in extras if extra is not None)})
    widths = [min(MAX_CELL_BYTES, 7 + max(len(row[column].encode()) for row in layout.sample)) for column in wanted]
    cells = dict(zip(wanted, sheet.columns(wanted, layout.header_line, widths), strict=True))
    if layout.is_nti and len(footer := np.flatnonzero(np.strings.startswith(cells[0][1:], b"#"))):
        cells = {column: texts[: footer[0] + 1] for column, texts in cells.items()}

    stamps = _joined([cells[column] for column in layout.time])
    times = parse_stamps(stamps, options.day_first, sheet.name)
    if times.day_first is not None:
        notes.append(f"Dates were read with the {'day' if times.day_first else 'month'} first.")
    leq_db, unreadable = parse_numbers(cells[layout.level])
    maximum, coverage = (None if column is None else parse_numbers(cells[column])[0] for column in extras[:2])
    if coverage is not None and ((coverage < 0) | (coverage > 1)).any():
        coverage = None
    offset = times.offset
    for heading in (layout.headings[column] for column in layout.time):
        if (ahead_s := names.utc_offset(heading)) is not None and np.isnan(offset).any():
            offset = np.nan_to_num(offset, nan=ahead_s)
            notes.append(f"Stamps were read as UTC{ahead_s / 3600:+g} all year, as {listed([heading])} says.")
    said = " ".join(map(layout.words, layout.time))
    ends = (layout.is_nti or times.has_hour_24 or names.END.search(said)) and not names.START.search(said)
    records = Records(
        sheet, layout, bool(ends), np.arange(len(leq_db)), times.wall, offset, (leq_db, maximum, coverage)
    )

    def refuse(rows: NDArray[np.bool_], texts: Texts, complaint: str, field: str) -> None:
        if rows.any():
            row = int(rows.argmax())
            raise InputError(f'{sheet.name} line {records.line(row)}: "{_text(texts[row])}" {complaint}', field)

    timed = ~np.isnan(times.wall)
    if not timed.all():
        stray = ~timed & ~np.isnan(leq_db)
        # Above and below the data, a row without a digit in its time is a row of codes or a total.
        outside = np.ones_like(timed)
        outside[timed.argmax() : len(timed) - timed[::-1].argmax()] = False
        labelled = [
            row
            for row in np.flatnonzero(stray & outside)[:100].tolist()
            if not any(map(str.isdigit, _text(stamps.item(row))))
        ]
        stray[labelled] = False
        refuse(stray, stamps, "is not a date and time; write it like 2024-03-01 07:00", "time_column")
        if totals := sum(row > timed.argmax() for row in labelled):
            notes.append(f"Left out below the data, having no time: {counted(totals, 'row')}.")
    if not timed.any():
        raise InputError(f"{sheet.name}: found no date and time; name their column with --time-column", "time_column")
    chosen = _one_sensor(sheet, layout, cells, timed, options)
    refuse(chosen & unreadable, cells[layout.level], "is not a level; correct it or empty the cell", "level_column")
    absurd = chosen & ((times.wall < _EARLIEST) | (times.wall >= _LATEST) | (np.abs(offset) > 18 * 3600))
    refuse(absurd, stamps, f"is not a time from {FIRST_YEAR} to {LAST_YEAR}; was the clock set?", "time_column")
    return records if chosen.all() else records.take(chosen)


def _text(cell: bytes) -> str:
    return " ".join(cell.decode(errors="replace").split())


def _joined(parts: list[Texts]) -> Texts:
    if len(parts) == 1:
        return parts[0]
    parts = [_without_point_zero(np.strings.strip(part)) for part in parts]
    dated = 3 if len(parts) > 3 and (np.strings.str_len(parts[0]) <= 4).mean() > 0.5 else 1
    stamps = parts[0]
    for midnight in (b"T00:00:00", b" 00:00:00", b" 00:00", b" 0:00"):
        stamps = np.strings.replace(stamps, midnight, b"") if np.strings.endswith(stamps, midnight).any() else stamps
    for place, part in enumerate(parts[1:], 1):
        mark = b"-" if place < dated else b" " if place == dated else b":"
        stamps = np.strings.add(np.strings.add(stamps, mark), np.strings.zfill(part, 2) if place > dated else part)
    return stamps


def _without_point_zero(part: Texts) -> Texts:
    # pandas writes a column of months or hours as 3.0 once any of its cells is empty.
    if np.strings.str_len(part).max(initial=0) > len("2024.0"):
        return part
    return np.where(np.strings.endswith(part, b".0"), np.strings.replace(part, b".0", b""), part)


def _one_sensor(
    sheet: Sheet, layout: Layout, cells: dict[int, Texts], timed: NDArray[np.bool_], options: ReadOptions
) -> NDArray[np.bool_]:
    wanted = " ".join((options.sensor or "").casefold().split())
    choices: list[str] = []
    for column in layout.sensors:
        texts = cells[column][timed]
        found = np.unique(texts[np.r_[True, texts[1:] != texts[:-1]]])
        sure = options.sensor_column or names.SENSOR.search(layout.words(column))
        if len(found) * 2 > len(texts) and len(found) > 1 and not (sure and len(found) < len(texts)):
            continue  # it numbers the rows
        labels = [_text(text) for text in found]
        if wanted and (same := [label.casefold() == wanted for label in labels]) and any(same):
            return timed & np.isin(cells[column], found[same])
        labels = sorted(set(labels) - {""})
        several = len({label.casefold() for label in labels}) > 1
        if several and not wanted and (sure or _share_stamps(cells, layout, timed)):
            raise InputError(
                f'{sheet.name} holds {len(labels)} sensors in "{layout.headings[column]}": {listed(labels)}; '
                f"choose one with --sensor",
                "sensor",
            )
        choices = choices or labels
    if wanted and f" {names.words(wanted)} " not in f" {layout.words(layout.level)} ":
        remedy = f"it has {listed(choices)}" if choices else "name the sensors' column with --sensor-column"
        raise InputError(f'{sheet.name} has no sensor "{options.sensor}"; {remedy}', "sensor")
    return timed


def _share_stamps(cells: dict[int, Texts], layout: Layout, timed: NDArray[np.bool_]) -> bool:
    stamps = _joined([cells[column][timed] for column in layout.time])
    return len(np.unique(stamps)) < 0.9 * len(stamps)
