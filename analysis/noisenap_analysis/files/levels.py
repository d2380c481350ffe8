"""The one reader of level files."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.files.clocks import to_instants, zone_with_offsets
from noisenap_analysis.files.grids import on_grid
from noisenap_analysis.files.layouts import Layout, find_layout
from noisenap_analysis.files.options import ReadOptions, Stamps
from noisenap_analysis.files.records import Records, read_records
from noisenap_analysis.files.sheets import Sheet, Source, open_sheets
from noisenap_analysis.files.tables import counted, listed
from noisenap_analysis.series import MAX_DB, MIN_DB, Series, is_plausible
from noisenap_analysis.series.decibels import Floats


@dataclass(frozen=True, eq=False)
class LevelFile:
    """A file's levels, with what the reader took and, in `notes`, what it assumed or left out."""

    series: Series
    name: str
    time_columns: tuple[str, ...]
    level_column: str
    lmax_column: str | None
    stamps: Stamps
    rows: int
    nonexistent_times: int
    implausible_levels: int
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """All but the levels, for JSON."""
        taken = {field: value for field, value in vars(self).items() if field != "series"}
        return {**taken, "step_s": self.series.step, "timezone": self.series.zone}

    def describe(self) -> list[str]:
        """The same in sentences."""
        took = (
            f'{self.name}: {counted(self.rows, "row")} of "{self.level_column}", one every {self.series.step} s, '
            f"stamped at the {self.stamps} by {listed(list(self.time_columns))}, in {self.series.zone}."
        )
        return [took, *self.notes]


def read_levels(source: Source, options: ReadOptions | None = None, name: str | None = None) -> LevelFile:
    """Read a CSV, TSV or xlsx file from a path or from its bytes. `name` is what messages call it.

    Stuck spans stay in the series; `series.without_stuck` removes them.
    """
    options = options or ReadOptions()
    # Only digits and a few headings matter here, so a stray byte in a comment need not stop the reading.
    sheet, layout = _sheet_with_levels(open_sheets(source, name, options.sheet, "replace"), options)
    notes: list[str] = []
    records = read_records(sheet, layout, options, notes)
    rows = len(records.wall)
    stamps = options.stamps or ("end" if records.stamps_end else "start")

    steps = np.diff(records.wall)
    if (steps < 0).sum() > (steps > 0).sum():
        records = records.take(slice(None, None, -1))
    instants, zone = _instants(records, options.timezone, stamps, notes)
    if nonexistent := int((skipped := np.isnan(instants)).sum()):
        notes.append(
            f"Left out, because the clocks in {zone} skipped that time: {counted(nonexistent, 'row')}, from "
            f"{records.written(int(skipped.argmax()))}. A logger that ignores summer time needs a fixed zone "
            f"such as Etc/GMT-1."
        )
        records, instants = records.take(~skipped), instants[~skipped]
    leq_db = records.values[0]
    plausible = is_plausible(leq_db)
    if not plausible.any():
        raise InputError(
            f'{sheet.name}: "{layout.headings[layout.level]}" has no level from {MIN_DB:g} to {MAX_DB:g} dB at a time '
            f"that exists; name the LAeq column with --level-column",
            "level_column",
        )
    if implausible := int((~plausible & ~np.isnan(leq_db)).sum()):
        notes.append(f"Taken as missing, being outside {MIN_DB:g} to {MAX_DB:g} dB: {counted(implausible, 'level')}.")
        leq_db[~plausible] = np.nan
    if not (np.diff(instants) > 0).all():
        records, instants = _in_order(records, instants, options, notes)
    series = on_grid(records, instants, zone, stamps, options, notes)

    def heading(column: int) -> str:
        return layout.headings[column] or f"column {column + 1}"

    return LevelFile(
        series,
        sheet.name,
        tuple(map(heading, layout.time)),
        heading(layout.level),
        None if layout.maximum is None else heading(layout.maximum),
        stamps,
        rows,
        nonexistent,
        implausible,
        tuple(notes),
    )


def _sheet_with_levels(sheets: list[Sheet], options: ReadOptions) -> tuple[Sheet, Layout]:
    found, errors = [], []
    for sheet in sheets:
        try:
            found.append((sheet, find_layout(sheet, options)))
        except InputError as error:
            errors.append(error)
    if len(found) > 1:
        titles = listed([sheet.title or "" for sheet, _ in found])
        raise InputError(f"{sheets[0].name} has levels on several sheets: {titles}; choose one with --sheet", "sheet")
    if not found:
        raise min(errors, key=lambda error: error.field == "file")
    return found[0]


def _instants(records: Records, zone: str | None, stamps: Stamps, notes: list[str]) -> tuple[Floats, str]:
    instants = records.wall - records.offset
    local = np.isnan(instants)
    if zone is None:
        if local.any() and not local.all():
            line = records.line(int(local.argmax()))
            raise InputError(
                f"{records.sheet.name} line {line} lacks the UTC offset that others have; give --timezone", "timezone"
            )
        zone = "UTC" if local.any() else zone_with_offsets(instants, records.offset, records.sheet.name)
        notes.append(f"No time zone was given, so days and periods follow the file's own clock, as in {zone}.")
    if local.any():
        instants[local], unsure = to_instants(records.wall[local], zone, stamps == "end")
        if unsure:
            notes.append(
                f"Taken as before the clocks went back, though their time came twice: {counted(unsure, 'row')}."
            )
    return instants, zone


def _in_order(records: Records, instants: Floats, options: ReadOptions, notes: list[str]) -> tuple[Records, Floats]:
    order = np.lexsort((np.isnan(records.values[0]), instants))
    records, instants = records.take(order), instants[order]
    leq_db = records.values[0]
    repeats = np.r_[False, np.diff(instants) == 0]
    differs = repeats & ~np.isnan(leq_db) & (leq_db != np.roll(leq_db, 1))
    if differs.any():
        row = int(differs.argmax())
        lines = sorted((records.line(row - 1), records.line(row)))
        remedy = "choose a sensor with --sensor and --sensor-column, or remove one row"
        if options.timezone is None:
            remedy = f"give --timezone if the clocks went back then, {remedy}"
        raise InputError(
            f"{records.sheet.name} lines {lines[0]} and {lines[1]} give different levels for "
            f"{records.written(row)}; {remedy}",
            "file",
        )
    if repeats.any():
        notes.append(f"Left out as repeats: {counted(int(repeats.sum()), 'row')}.")
    return records.take(~repeats), instants[~repeats]
