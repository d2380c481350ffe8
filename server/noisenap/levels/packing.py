"""An hour's sixty minutes as bytes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Packed = NDArray[np.uint16]
_SLOT = np.dtype("<u2")
_HOUR_BYTES = 60 * _SLOT.itemsize


def pack(levels_db: NDArray[np.float64]) -> Packed:
    """Hundredths of a decibel, with 0 for missing."""
    return np.nan_to_num(np.rint(levels_db * 100)).astype(_SLOT)


def unpack(slots: Packed) -> NDArray[np.float64]:
    """Decibels, with NaN for missing."""
    levels_db = slots / 100
    levels_db[slots == 0] = np.nan
    return levels_db


def to_blobs(rows: Packed) -> list[bytes]:
    """One value for each row of sixty."""
    data = rows.astype(_SLOT).tobytes()
    return [data[at : at + _HOUR_BYTES] for at in range(0, len(data), _HOUR_BYTES)]


def from_blobs(blobs: Iterable[bytes]) -> Packed:
    """One row of sixty for each value."""
    return np.frombuffer(b"".join(blobs), _SLOT).reshape(-1, 60)
