"""The levels of one interval, and whether they can be believed."""

import math

from noisenap_firmware.inlining import const

MIN_COVERAGE = 0.9
_LOWEST_DB = const(15)
_HIGHEST_DB = const(140)
# Even steady broadband sound wavers by more than a decibel over this long. A calibrator's tone in a self-test does not.
_FLAT_AFTER_MS = const(30_000)
# A quiet night holds a meter at its floor, which in real units lies up to this far above the data sheet's.
_FLOOR_MARGIN_DB = const(3)


class Interval:
    """Energy weighted by duration. Drivers add at most a few thousand terms, which 32-bit floats sum without loss."""

    def __init__(self) -> None:
        self._energy = 0.0
        self._measured_ms = 0
        self._lowest_db = _HIGHEST_DB
        self._highest_db = _LOWEST_DB
        self._absurd = False

    def add(self, level_db: float, duration_ms: int) -> None:
        """A level that held for this long."""
        if self.reach(level_db):
            self._energy += duration_ms * 10 ** (level_db / 10)
            self._measured_ms += duration_ms

    def reach(self, level_db: float) -> bool:
        """A level that was touched, however briefly. False if no working meter could give it."""
        if not _LOWEST_DB <= level_db <= _HIGHEST_DB:
            self._absurd = True
            return False
        self._lowest_db = min(self._lowest_db, level_db)
        self._highest_db = max(self._highest_db, level_db)
        return True

    def result(
        self, length_ms: int, flat_db: float, floor_db: float, trouble: "str | None"
    ) -> "tuple[float | None, float | None, float, str | None]":
        """Leq, maximum, coverage and fault. `trouble` is the driver's own explanation for any gaps."""
        coverage = min(1.0, self._measured_ms / length_ms) if length_ms > 0 else 0.0
        if self._absurd:
            return None, None, coverage, "meter-absurd"
        if coverage < MIN_COVERAGE:
            return None, None, coverage, trouble or "meter-gaps"
        steady = self._measured_ms >= _FLAT_AFTER_MS and self._highest_db - self._lowest_db < flat_db
        if steady and self._highest_db > floor_db + _FLOOR_MARGIN_DB:
            return None, None, coverage, "meter-flat"
        leq_db = 10 * math.log10(self._energy / self._measured_ms)
        return min(leq_db, self._highest_db), self._highest_db, coverage, None
