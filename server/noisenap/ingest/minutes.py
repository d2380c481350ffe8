"""Judging and storing the minutes of many `levels` messages at once."""

from collections.abc import Sequence
from typing import Any, NotRequired

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, update
from typing_extensions import TypedDict

from noisenap.levels import write_minutes
from noisenap.protocol import EARLIEST, FUTURE_S, Levels
from noisenap.store import among
from noisenap.store.tables.sensors import sensor_states
from noisenap_analysis.series import is_plausible


class Receipt(TypedDict):
    """What became of one message's minutes."""

    batch: str
    stored: int
    rejected: int
    retry: list[tuple[int, int]]
    now: int
    resend: NotRequired[dict[str, Any]]


def store_levels(db: Connection, messages: Sequence[tuple[int, Levels]], now: int) -> list[Receipt]:
    """Store `(sensor key, message)` pairs under `lock_sensors`. Send the receipts only after the commit."""
    leq: list[float | None] = []
    lmax: list[float | None] = []
    runs: list[tuple[int, int, int, int]] = []
    for index, (sensor_key, message) in enumerate(messages):
        for run in message["runs"]:
            runs.append((index, sensor_key, run["start"] // 60 - len(leq), len(run["leq"])))
            leq += run["leq"]
            lmax += run.get("lmax") or [None] * len(run["leq"])
    *per_run, lengths = np.array(runs, dtype=np.int64).reshape(-1, 4).T
    owner, sensor_keys, minutes = (np.repeat(column, lengths) for column in per_run)
    minutes += np.arange(len(leq))
    leq_db, lmax_db = np.array(leq, dtype=np.float64), np.array(lmax, dtype=np.float64)

    possible = is_plausible(leq_db) & (minutes >= EARLIEST // 60)
    rejected = ~possible
    suspects = np.flatnonzero(rejected)
    rejected[suspects] = [
        leq[index] is not None for index in suspects.tolist()
    ]  # a null is no reading; NaN is a bad one
    deferred = possible & (minutes > (now + FUTURE_S) // 60)
    stored = possible & ~deferred
    lmax_db[~is_plausible(lmax_db)] = np.nan
    written = write_minutes(db, sensor_keys[stored], minutes[stored], leq_db[stored], lmax_db[stored])

    _count(db, "rejected_minutes", sensor_keys[rejected])
    _count(db, "conflicting_minutes", sensor_keys[stored][written.conflicting])
    if deferred.any():
        early = among(db, sensor_states.c.sensor, np.unique(sensor_keys[deferred]).tolist())
        db.execute(update(sensor_states).where(early), {"deferred_at": now})

    counts = (np.bincount(owner[mask], minlength=len(messages)).tolist() for mask in (stored, rejected))
    receipts = [
        Receipt(batch=message["batch"], stored=n_stored, rejected=n_rejected, retry=[], now=now)
        for (_, message), n_stored, n_rejected in zip(messages, *counts, strict=True)
    ]
    for index in np.unique(owner[deferred]).tolist():
        # One range is enough: whatever lies between two future minutes is in the future too.
        later = minutes[deferred & (owner == index)]
        receipts[index]["retry"].append((int(later.min()) * 60, int(later.max() + 1) * 60))
    return receipts


def _count(db: Connection, column: str, sensor_keys: NDArray[np.int64]) -> None:
    keys, counts = np.unique(sensor_keys, return_counts=True)
    if len(keys):
        db.execute(
            update(sensor_states)
            .where(sensor_states.c.sensor == bindparam("key"))
            .values({column: sensor_states.c[column] + bindparam("more")}),
            [{"key": key, "more": more} for key, more in zip(keys.tolist(), counts.tolist(), strict=True)],
        )
