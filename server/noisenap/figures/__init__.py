"""A sensor's figures, as routes and pages ask for them. Measured and estimated ones are never mixed."""

from noisenap.figures.comparison import Comparison, compare_sensors
from noisenap.figures.history import SensorLevel, list_levels
from noisenap.figures.indicators import SensorIndicators, sensor_indicators
from noisenap.figures.limits import SensorLimit, sensor_limits
from noisenap.figures.spans import resolve_span
from noisenap.schedules.assessments import assess_sensor

__all__ = [
    "Comparison",
    "SensorIndicators",
    "SensorLevel",
    "SensorLimit",
    "assess_sensor",
    "compare_sensors",
    "list_levels",
    "resolve_span",
    "sensor_indicators",
    "sensor_limits",
]
