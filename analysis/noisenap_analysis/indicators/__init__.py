"""The acoustician's figures."""

from noisenap_analysis.indicators.periods import EU, PRESETS, Periods

__all__ = ["EU", "PRESETS", "Periods"]
