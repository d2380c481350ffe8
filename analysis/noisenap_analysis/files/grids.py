"""From stamped rows to a regular grid."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.files.durations import note_short_rows
from noisenap_analysis.files.options import ReadOptions, Stamps
from noisenap_analysis.files.records import Records
from noisenap_analysis.files.steps import find_step, first_change, phase_of
from noisenap_analysis.files.tables import counted
from noisenap_analysis.series import Series, is_plausible, local_seconds
from noisenap_analysis.series.decibels import Floats, grouped_energy_mean

MAX_INTERVALS = 16_000_000


def on_grid(
    records: Records, instants: Floats, zone: str, stamps: Stamps, options: ReadOptions, notes: list[str]
) -> Series:
    """The series of rows whose instants rise."""
    gaps = np.diff(instants)
    step = options.step or _step(records, gaps, options.expected_step, notes)
    if options.step and (gaps < 0.6 * step).sum() * 100 > len(gaps):
        # Finer rows go into the step that holds them, counted by the file's clock, for as long as each lasted.
        phase = round(instants[0] - records.wall[0]) % step
        slots = np.floor((instants - phase - (1e-3 if stamps == "end" else 0)) / step).astype(np.int64)
        lasted_s = np.minimum(np.r_[gaps, step], np.r_[step, gaps]).clip(max=step)
    else:
        phase = phase_of(instants, step)
        exact = (instants - phase) / step
        slots = np.floor(exact + 0.5).astype(np.int64)
        if moved := int((np.abs(exact - slots) > 0.9 / step).sum()):
            notes.append(f"Moved to the nearest step of {step} s: {counted(moved, 'row')}.")
        phase -= {"start": 0, "middle": step // 2, "end": step}[stamps]
        lasted_s = float(step)
    if slots[-1] - slots[0] >= MAX_INTERVALS:
        raise InputError(
            f"{records.sheet.name} runs from {records.written(0)} (line {records.line(0)}) to {records.written(-1)} "
            f"(line {records.line(-1)}), over {MAX_INTERVALS:,} steps of {step} s; correct the dates, split the file "
            f"or average it with --step",
            "file",
        )
    levels = _filled(records, slots - slots[0], lasted_s / step, notes)
    return Series(_on_the_clock(int(slots[0]) * step + phase, step, zone, notes), step, zone, *levels)


def _on_the_clock(start: int, step: int, zone: str, notes: list[str]) -> int:
    # An hour logged from 06:59:58 belongs to the day, and one stamped 07:30 is most often the hour from 07:00.
    if step < 60 or 3600 % step or not (late := int(local_seconds(np.array([start]), zone)[0]) % step):
        return start
    shift = -late if late <= step // 2 else step - late
    notes.append(
        f"Levels were moved {abs(shift)} s {'earlier' if shift < 0 else 'later'}, to the clock's nearest step."
    )
    return start + shift


def _step(records: Records, gaps: Floats, expected: int | None, notes: list[str]) -> int:
    name = records.sheet.name
    step = find_step(gaps, expected)
    if step == 0:
        raise InputError(f"{name} has several levels a second; --step 1 averages them to one a second", "step")
    if (row := first_change(gaps, step)) is not None:
        raise InputError(
            f"{name} line {records.line(row)}: levels come every {gaps[row]:g} s from here, but every {step} s "
            f"elsewhere; split the file there, or average it with --step {max(step, round(gaps[row]))}",
            "step",
        )
    note_short_rows(records.layout, step, notes)
    if not expected and not (np.abs(gaps - step) <= 0.25 * step).any():
        notes.append(f"No two rows are {step} s apart, so that step is assumed; --step sets another.")
    return step


def _filled(
    records: Records, slots: NDArray[np.int64], shares: Floats | float, notes: list[str]
) -> tuple[Floats, Floats | None, Floats | None]:
    leq_db, lmax_db, coverage = records.values
    size = int(slots[-1]) + 1
    if coverage is not None:
        shares = shares * np.nan_to_num(coverage, nan=1.0)
    shared = int((np.diff(slots) == 0).sum())
    if shared:
        notes.append(f"Averaged with another row in the same step: {counted(shared, 'row')}.")
    if shared or np.ndim(shares):
        levels, covered = grouped_energy_mean(leq_db, slots, size, shares)
        covered = covered.clip(max=1.0)
    else:
        levels, covered = np.full(size, np.nan), None
        levels[slots] = leq_db
    if lmax_db is None:
        return levels, None, covered
    maxima = np.full(size, np.nan)
    np.fmax.at(maxima, slots, np.where(is_plausible(lmax_db) & ~np.isnan(leq_db), lmax_db, np.nan))
    return levels, maxima, covered
