"""Stored readings, and what people have noted about them."""

from noisenap.levels.reading import MAX_SPAN_DAYS, Readings, read_readings, read_series, stored_span
from noisenap.levels.writing import Written, write_minutes

__all__ = ["MAX_SPAN_DAYS", "Readings", "Written", "read_readings", "read_series", "stored_span", "write_minutes"]
