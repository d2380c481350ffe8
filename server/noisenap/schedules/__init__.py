"""The schedule that the server wants for each sensor, the one that it runs, and what rests on them."""

from noisenap.schedules.estimates import Estimates, estimate
from noisenap.schedules.forecasts import Evaluation, evaluate_blocks, sensor_energy
from noisenap.schedules.orders import ScheduleOrder, clear_schedule, restore_version, set_mode, set_schedule
from noisenap.schedules.overview import Schedule, Standing, get_schedule, standings
from noisenap.schedules.plans import PlanSummary, StoredPlan, get_plan, list_plans
from noisenap.schedules.states import Mode, read_state
from noisenap.schedules.timeline import asleep_intervals
from noisenap.schedules.versions import Version, list_versions
from noisenap.schedules.watches import NewWatch, Watch, add_watch, cancel_watch, list_watches

__all__ = [
    "Estimates",
    "Evaluation",
    "Mode",
    "NewWatch",
    "PlanSummary",
    "Schedule",
    "ScheduleOrder",
    "Standing",
    "StoredPlan",
    "Version",
    "Watch",
    "add_watch",
    "asleep_intervals",
    "cancel_watch",
    "clear_schedule",
    "estimate",
    "evaluate_blocks",
    "get_plan",
    "get_schedule",
    "list_plans",
    "list_versions",
    "list_watches",
    "read_state",
    "restore_version",
    "sensor_energy",
    "set_mode",
    "set_schedule",
    "standings",
]
