"""A sensor's levels as measured figures take them: less what is stuck or excluded, and knowing when it slept."""

from sqlalchemy import Connection

from noisenap.levels import read_readings
from noisenap.levels.logbook import Logbook
from noisenap.schedules.timeline import asleep_intervals
from noisenap.sensors import Sensor
from noisenap_analysis.indicators import DEFAULT_MIN_COVERAGE, Assessment, Periods, assess


def assess_sensor(
    db: Connection,
    sensor: Sensor,
    start: int,
    end: int,
    periods: Periods | None = None,
    min_coverage: float = DEFAULT_MIN_COVERAGE,
) -> tuple[Assessment, Logbook]:
    """What `find_profiles`, `find_events` and `summarise` take. The periods default to the sensor's own."""
    readings = read_readings(db, sensor, start, end)
    assessment = assess(
        readings.series,
        (start, end),
        periods=periods or sensor.day_periods,
        min_coverage=min_coverage,
        asleep=asleep_intervals(db, sensor, start, end),
        stuck=readings.stuck,
    )
    return assessment, readings.logbook
