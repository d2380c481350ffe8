"""Merging minutes into the stored hours: the first value wins, and a gap erases nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from noisenap.levels.packing import from_blobs, pack, to_blobs
from noisenap.store import among, insert_new, upsert
from noisenap.store.tables.levels import hours

_ROWS_A_QUERY = 2000


@dataclass(frozen=True)
class Written:
    """For each minute that was given: whether it filled a gap, and whether another level was there before it."""

    added: NDArray[np.bool_]
    conflicting: NDArray[np.bool_]


def write_minutes(
    db: Connection,
    sensor_keys: NDArray[np.int64],
    minutes: NDArray[np.int64],
    leq_db: NDArray[np.float64],
    lmax_db: NDArray[np.float64],
    step: int = 60,
    overwrite: bool = False,
) -> Written:
    """Store plausible levels at `minutes` since 1970. The caller holds `lock_sensors` on their sensors.

    A coarser source repeats each level over its minutes and gives its `step`. `lmax_db` is NaN where unknown.
    """
    hour, slot = np.divmod(minutes, 60)
    ids, row = np.unique(sensor_keys << 32 | hour, return_inverse=True)
    given = pack(leq_db)
    leq, lmax = np.zeros((2, len(ids), 60), dtype=np.uint16)
    # Assigning backwards leaves the first of any repeated minute.
    cells = (row * 60 + slot)[::-1].copy()
    leq.reshape(-1)[cells], lmax.reshape(-1)[cells] = given[::-1].copy(), pack(lmax_db)[::-1].copy()
    keys = list(zip((ids >> 32).tolist(), (ids & 0xFFFFFFFF).tolist(), strict=True))

    inserted = insert_new(
        db,
        hours,
        {
            "sensor": [key[0] for key in keys],
            "hour": [key[1] for key in keys],
            "step": [step] * len(keys),
            "leq": to_blobs(leq),
            "lmax": to_blobs(lmax),
        },
    )
    before = np.zeros_like(leq)
    existing = [index for index, key in enumerate(keys) if key not in inserted]
    for first in range(0, len(existing), _ROWS_A_QUERY):
        part = existing[first : first + _ROWS_A_QUERY]
        before[part] = _merge(db, [keys[index] for index in part], leq[part], lmax[part], step, overwrite)
    earlier = before[row, slot]
    return Written(earlier == 0, np.where(earlier == 0, leq[row, slot], earlier) != given)


def _merge(
    db: Connection,
    keys: list[tuple[int, int]],
    leq: NDArray[np.uint16],
    lmax: NDArray[np.uint16],
    step: int,
    overwrite: bool,
) -> NDArray[np.uint16]:
    """Merge into hours that exist, and return the levels that they held."""
    query = select(hours).where(
        among(db, hours.c.sensor, {key[0] for key in keys}), among(db, hours.c.hour, {key[1] for key in keys})
    )
    found = {(row.sensor, row.hour): row for row in db.execute(query)}
    rows = [found[key] for key in keys]
    old_leq, old_lmax = from_blobs(row.leq for row in rows), from_blobs(row.lmax for row in rows)
    taken = (leq != 0) & ((old_leq == 0) | (overwrite & (old_leq != leq)))
    lmax_taken = taken | ((leq == old_leq) & (lmax != 0) & ((old_lmax == 0) | overwrite))
    new_leq, new_lmax = to_blobs(np.where(taken, leq, old_leq)), to_blobs(np.where(lmax_taken, lmax, old_lmax))
    keeps_old = ((old_leq != 0) & ((leq == 0) | (not overwrite))).any(axis=1)
    upsert(
        db,
        hours,
        [
            {
                "sensor": rows[index].sensor,
                "hour": rows[index].hour,
                "step": max(step, rows[index].step) if keeps_old[index] else step,
                "leq": new_leq[index],
                "lmax": new_lmax[index],
            }
            for index in np.flatnonzero(lmax_taken.any(axis=1))
        ],
    )
    return old_leq
