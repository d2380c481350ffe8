"""What users read: each day's indicators, and those of any span, with 90% intervals."""

from datetime import date

from pydantic import Field

from noisenap_analysis.record import Record


class _Figures(Record):
    estimated: bool = Field(description="False when the figures were measured; their intervals are then empty")
    coverage: float = Field(description="The share of the time that was measured")
    leq: float | None = None
    leq_low: float | None = None
    leq_high: float | None = None
    lday: float | None = None
    lday_low: float | None = None
    lday_high: float | None = None
    levening: float | None = None
    levening_low: float | None = None
    levening_high: float | None = None
    lnight: float | None = None
    lnight_low: float | None = None
    lnight_high: float | None = None
    lden: float | None = None
    lden_low: float | None = None
    lden_high: float | None = None


class DayEstimate(_Figures):
    """One local date. Its figures are None when nothing was measured on it or near it."""

    date: date
    day_type: str | None = Field(description="What the day sounded like, from levels alone")
    day_type_probability: float | None
    calendar_type: str
    unusual: bool = Field(description="It sounded unlike its calendar type")


class SpanEstimate(_Figures):
    """Local dates, both included. The figures stand for the measured and the estimated days."""

    first: date
    last: date
    measured_days: int
    estimated_days: int
    unknown_days: int
    audit_days: int = Field(description="Full days in or near the span that corrected its energy")
