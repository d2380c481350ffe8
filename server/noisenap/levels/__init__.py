"""Stored readings."""

from noisenap.levels.reading import read_series, stored_span
from noisenap.levels.writing import Written, write_minutes

__all__ = ["Written", "read_series", "stored_span", "write_minutes"]
