"""Levels as a stream of CSV, JSON or Parquet."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from noisenap.figures.history import Format, LevelQuery, Piece, check_step, pieces
from noisenap.sensors import Sensor
from noisenap.store import Database
from noisenap_analysis.series import local_seconds

_SCHEMA = pa.schema(
    {
        "sensor": pa.string(),
        "name": pa.string(),
        "start": pa.timestamp("ms", "UTC"),
        "leq": pa.float64(),
        "lmax": pa.float64(),
        "coverage": pa.float64(),
        "step_s": pa.int32(),
        "stuck": pa.bool_(),
        "near_floor": pa.bool_(),
    }
)
_join: Any = vars(pc)["binary_join_element_wise"]  # pyarrow makes its functions at run time

Parts = Iterator[tuple[Sensor, Piece]]


def export_levels(database: Database, queries: Sequence[tuple[Sensor, LevelQuery]], form: Format) -> Iterator[bytes]:
    """The sensors' levels one after another. A query that cannot be answered is refused before the first byte."""
    for sensor, query in queries:
        check_step(database, sensor, query)
    parts = ((sensor, piece) for sensor, query in queries for piece in pieces(database, sensor, query))
    return {"csv": _csv, "json": _json, "parquet": _parquet}[form](parts)


def csv_text(text: str) -> str:
    """One CSV cell that a spreadsheet will show as text and never run as a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if text else ""


def _csv(parts: Parts) -> Iterator[bytes]:
    yield ",".join(_SCHEMA.names).encode() + b"\n"
    for sensor, piece in parts:
        cells = (_local_stamps(piece), *_as_text(piece, ""))
        yield _lines(_join(sensor.id, csv_text(sensor.name or ""), *cells, ","), "\n")


def _json(parts: Parts) -> Iterator[bytes]:
    opening = b"["
    for sensor, piece in parts:
        head = f',\n{{"sensor":{json.dumps(sensor.id)},"name":{json.dumps(sensor.name)},"start":"'
        labelled = zip((f',"{name}":' for name in _SCHEMA.names[3:]), _as_text(piece, "null"), strict=True)
        rows = _lines(_join(head, _local_stamps(piece), '"', *(part for pair in labelled for part in pair), ""), "}")
        yield opening + rows[1:] if opening else rows
        opening = b""
    yield opening + b"\n]\n"


def _parquet(parts: Parts) -> Iterator[bytes]:
    sink = _Drained()
    with pq.ParquetWriter(sink, _SCHEMA, compression="zstd") as writer:
        for sensor, piece in parts:
            texts = (pa.repeat(pa.scalar(text, pa.string()), len(piece.stuck)) for text in (sensor.id, sensor.name))
            writer.write_table(pa.table([*texts, piece.history.starts * 1000, *_figures(piece)], schema=_SCHEMA))
            yield sink.drain()
    yield sink.drain()


class _Drained(io.RawIOBase):
    def __init__(self) -> None:
        self._written: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)


def _figures(piece: Piece) -> list[pa.Array]:
    history = piece.history
    numbers = (history.leq_db.round(2), history.lmax_db.round(2), history.coverage.round(4))
    steps = np.full(len(piece.stuck), piece.step_s, dtype=np.int32)
    return [pa.array(values, from_pandas=True) for values in (*numbers, steps, piece.stuck, piece.near_floor)]


def _as_text(piece: Piece, missing: str) -> list[pa.Array]:
    # Levels repeat, so spelling each distinct one once is several times faster than spelling every row.
    encoded = (values.dictionary_encode() for values in _figures(piece))
    return [values.dictionary.cast(pa.string()).take(values.indices).fill_null(missing) for values in encoded]


def _local_stamps(piece: Piece) -> pa.Array:
    starts = piece.history.starts
    wall = local_seconds(starts, piece.history.zone)
    offsets = pa.array((wall - starts) // 60).dictionary_encode()
    spelled = [f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in offsets.dictionary.to_pylist()]
    clock = vars(pc)["binary_replace_slice"](pa.array(wall.astype("datetime64[s]")).cast(pa.string()), 10, 11, "T")
    return _join(clock, pa.array(spelled).take(offsets.indices), "")


def _lines(rows: pa.Array, ending: str) -> bytes:
    ended = _join(rows, ending, "")
    _, offsets, text = ended.buffers()
    return text[: int(np.frombuffer(offsets, np.int32)[len(ended)])].to_pybytes()
