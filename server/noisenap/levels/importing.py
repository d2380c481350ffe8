"""A file's levels into the store: all of them, or none."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from noisenap.errors import Conflict
from noisenap.levels.logbook import lock_sensor, read_logbook
from noisenap.levels.packing import pack
from noisenap.levels.reading import MAX_SPAN_DAYS, read_hours
from noisenap.levels.writing import write_minutes
from noisenap.protocol import EARLIEST, FUTURE_S
from noisenap.sensors import Sensor, record_change
from noisenap.store import Author, Database
from noisenap_analysis.errors import InputError
from noisenap_analysis.files import LevelFile, ReadOptions, read_levels
from noisenap_analysis.files.tables import counted
from noisenap_analysis.series import Series, local_time
from noisenap_analysis.series.localtime import DAY_S
from noisenap_analysis.series.stuck import stuck_spans

OnConflict = Literal["refuse", "keep", "overwrite"]

_STORED_STEPS = [step for step in range(60, 3601, 60) if 3600 % step == 0]
# The store knows whole minutes only, so less than half of one cannot stand for it.
_LEAST_COVERAGE = 0.5
_MINUTES_A_WRITE = 2**18


class Imported(BaseModel):
    """What an import did or, in a dry run, would do. Counts are of minutes."""

    dry_run: bool
    start: datetime
    end: datetime
    step_s: int = Field(description="The finest step at which these levels can be asked for.", examples=[3600])
    added: int = Field(examples=[90_720])
    unchanged: int = Field(description="Stored already with the same level.")
    conflicting: int = Field(description="Stored already with another level.")
    overwritten: int
    notes: list[str] = Field(description="What the reader took, assumed and left out.")


def import_file(
    database: Database,
    sensor: Sensor,
    content: bytes,
    name: str,
    options: ReadOptions,
    author: Author,
    on_conflict: OnConflict = "refuse",
    dry_run: bool = False,
) -> Imported:
    """Read the file, in the sensor's zone unless the options name one, and store it in one transaction."""
    found = read_levels(content, replace(options, timezone=options.timezone or sensor.timezone), name)
    notes = found.describe()
    minutes, sources = _as_minutes(found, sensor, author.at, notes)
    present = ~np.isnan(minutes.leq_db)
    step = next(step for step in _STORED_STEPS if step >= found.series.step)
    with database.read() if dry_run else database.write() as db:
        if not dry_run:
            lock_sensor(db, sensor)
        new, same, differing = _compare(db, sensor, minutes, notes)
        unchanged = int((present & ~new & ~differing).sum())
        if differing.any() and on_conflict != "overwrite":
            first = local_time(minutes.start + 60 * int(differing.argmax()), sensor.timezone)
            clash = f"{counted(int(differing.sum()), 'minute')} from {first} differ from those stored"
            if on_conflict == "refuse":
                clash += "; check the zone and --stamps, or choose with --on-conflict keep or overwrite"
                if not dry_run:
                    raise Conflict(f"{name}: nothing was imported, because {clash}", "on_conflict")
                notes.append(f"The import would be refused: {clash}.")
            # A coarse level is the mean of its whole interval, so it cannot fill the gaps among other levels there.
            new &= ~np.isin(sources, sources[differing])
        replaced = differing & (on_conflict == "overwrite")
        if not dry_run:
            # Equal levels are written only for maxima that the store may lack, or for an overwritten hour's step.
            again = same & (minutes.lmax_db is not None or replaced.any())
            _write(db, sensor, minutes, new | replaced | again, step, on_conflict)
            if new.any() or replaced.any():
                what = f"imported {name}: {int(new.sum()):,} minutes added, {int(replaced.sum()):,} overwritten"
                record_change(db, author, sensor.id, what)
    return Imported(
        dry_run=dry_run,
        start=local_time(minutes.start + 60 * int(present.argmax()), sensor.timezone),
        end=local_time(minutes.end - 60 * int(present[::-1].argmax()), sensor.timezone),
        step_s=step,
        added=int(new.sum()),
        unchanged=unchanged,
        conflicting=int(differing.sum()),
        overwritten=int(replaced.sum()),
        notes=notes,
    )


def _as_minutes(found: LevelFile, sensor: Sensor, now: int, notes: list[str]) -> tuple[Series, NDArray[np.int64]]:
    """The file's levels on the minute grid, and for each minute the number of the level that it came from."""
    series = found.series
    present = np.flatnonzero(~np.isnan(series.leq_db))
    start, last = (series.start + int(place) * series.step for place in present[[0, -1]])
    runs = f"{found.name} runs from {local_time(start, series.zone)} to {local_time(last, series.zone)}"
    if start < EARLIEST or last > now + FUTURE_S:
        raise InputError(f"{runs}; levels must date from 2000 to now, so check its clock and zone", "file")
    if last - start > MAX_SPAN_DAYS * DAY_S:
        raise InputError(f"{runs}, which is over {MAX_SPAN_DAYS:,} days; split it", "file")
    edges = np.arange(start // 60 * 60, last + series.step + 60, 60)
    if series.step < 60:
        leq_db, measured_s = series.means(edges)
        coverage, sources = measured_s / 60, np.arange(len(leq_db))
        lmax_db = None if series.lmax_db is None else series.maxima(edges)
        notes.append("Levels were averaged to one a minute.")
    else:
        series = series.between(start - series.step, last + 3 * series.step)
        sources = (edges[:-1] + 30 - series.start) // series.step
        leq_db, coverage = series.leq_db[sources], series.measured_s[sources] / series.step
        lmax_db = None if series.lmax_db is None else series.lmax_db[sources]
    partial = (coverage > 0) & (coverage < _LEAST_COVERAGE)
    if partial.any():
        notes.append(f"Left out, being less than half measured: {counted(int(partial.sum()), 'minute')}.")
    minutes = Series(int(edges[0]), 60, sensor.timezone, leq_db, lmax_db).without(partial)
    if np.isnan(minutes.leq_db).all():
        raise InputError(f"{found.name} covers less than half of any minute, and the server stores minutes", "file")
    for span in stuck_spans(minutes)[:20]:
        since, until = (local_time(instant, sensor.timezone) for instant in span)
        notes.append(f"Stuck on one level from {since} to {until}: stored, but left out of figures and training.")
    return minutes, sources


def _compare(
    db: Connection, sensor: Sensor, minutes: Series, notes: list[str]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """Which minutes are new, which are stored alike, and which are stored otherwise."""
    hours = read_hours(db, sensor, minutes.start, minutes.end)
    stored = hours.leq.ravel()[minutes.start // 60 - hours.first * 60 :][: len(minutes)]
    given = pack(minutes.leq_db)
    new, same = (given > 0) & (stored == 0), (given > 0) & (stored == given)
    differing = (given > 0) & ~new & ~same
    if (logbook := read_logbook(db, sensor)).calibrates:
        offsets_db = logbook.offsets_db(minutes.instants)
        # This sensor's own export has its offsets in it, and storing that would apply them twice.
        differing &= (offsets_db == 0) | (np.abs(given - (stored + offsets_db * 100)) > 0.6)
        if offsets_db[new | differing].any():
            notes.append("The file is taken as the meter read it; the sensor's calibration offsets apply to it.")
    return new, same, differing


def _write(
    db: Connection, sensor: Sensor, minutes: Series, chosen: NDArray[np.bool_], step: int, on_conflict: OnConflict
) -> None:
    places = np.flatnonzero(chosen)
    # An hour takes the file's step only if all of it is replaced in one write.
    hour = (minutes.start // 60 + places) // 60
    for part in np.split(places, np.searchsorted(hour, hour[_MINUTES_A_WRITE::_MINUTES_A_WRITE])):
        lmax_db = np.full(len(part), np.nan) if minutes.lmax_db is None else minutes.lmax_db[part]
        keys = np.full(len(part), sensor.key)
        write_minutes(
            db, keys, minutes.start // 60 + part, minutes.leq_db[part], lmax_db, step, on_conflict == "overwrite"
        )
