"""Cells that differ only in their digits have one shape, so a pattern runs once a shape instead of once a cell."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.files.sheets import Texts

_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_CHUNK_ROWS = 2**16
# Past this many shapes that fit no pattern, a column is text and the rest of it need not be looked at.
MOST_STRANGE_SHAPES = 10_000


@dataclass(frozen=True, eq=False)
class Shape:
    """The cells at `rows`, which all read as `text` once their digits are zeros."""

    text: bytes
    rows: NDArray[np.intp] | slice
    characters: NDArray[np.uint8]

    def digits(self, span: tuple[int, int]) -> NDArray[np.float64]:
        """The whole number that each cell has at these places; 0 for a group that a pattern did not match."""
        number = np.zeros(len(self.characters), dtype=np.uint16 if span[1] - span[0] <= 4 else np.float64)
        for place in range(*span):
            number *= 10
            number += self.characters[:, place] & 15
        return number.astype(np.float64, copy=False)

    def fraction(self, span: tuple[int, int]) -> NDArray[np.float64]:
        """The same digits as decimal places."""
        return self.digits(span) / 10.0 ** (span[1] - span[0])


def shape_of(text: str) -> bytes:
    """One cell's shape."""
    return text.encode().translate(_ZEROS)


def shapes(cells: Texts) -> Iterator[Shape]:
    """Every cell once, in chunks that fit the processor's cache."""
    for start in range(0, len(cells), _CHUNK_ROWS):
        chunk = np.ascontiguousarray(cells[start : start + _CHUNK_ROWS])
        characters = chunk.view(np.uint8).reshape(len(chunk), -1)
        blanked = chunk.tobytes().translate(_ZEROS)
        texts = np.frombuffer(blanked, chunk.dtype)
        if blanked == blanked[: chunk.itemsize] * len(chunk):
            yield Shape(bytes(texts[0]), slice(start, start + len(chunk)), characters)
            continue
        heads = np.flatnonzero(np.r_[True, texts[1:] != texts[:-1]])
        known: dict[bytes, int] = {}
        kinds = np.array([known.setdefault(text, len(known)) for text in texts[heads].tolist()], dtype=np.uint16)
        kinds = np.repeat(kinds, np.diff(heads, append=len(chunk)))
        groups = np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
        for text, rows in zip(known, groups, strict=True):
            yield Shape(text, start + rows, characters[rows])
