"""Each sensor's policy: the server's defaults, the sensor's details, and what its users have changed."""

from typing import Any

from noisenap.sensors import Sensor
from noisenap.settings import Settings
from noisenap_analysis.energy import built_in_profiles
from noisenap_analysis.plans import PlanRequest, Policy

AIMS: set[str] = {"budget_hours", "target_error_db", "battery_days"}
SEARCH_FIELDS = {*AIMS, "objective", "method", "seed", "block_minutes", "forced_on", "forced_off"}

Overrides = dict[str, Any]


def policy_of(sensor: Sensor, overrides: Overrides, settings: Settings) -> Policy:
    """The settings in effect. A board or meter without a profile is modelled as the default one."""
    profiles = built_in_profiles()
    power = {
        "board": sensor.board if sensor.board in profiles.boards else None,
        "meter": sensor.meter if sensor.meter in profiles.meters else None,
        "battery_mah": sensor.battery_mah,
    }
    request = settings.model_dump(include={"audit_every_days"}, exclude_none=True)
    request |= {"periods": sensor.day_periods, "power": {name: value for name, value in power.items() if value}}
    defaults = settings.model_dump(include={"learning_days", "lden_limit_db"}, exclude_none=True)
    return Policy.checked(overlaid(defaults | {"request": request, "audit_phase": sensor.key}, overrides))


def changed_request(request: PlanRequest, changes: Overrides) -> PlanRequest:
    """The same request, but for these fields."""
    return PlanRequest.checked(overlaid(request.model_dump(mode="json"), changes))


def overlaid(base: Overrides, changes: Overrides) -> Overrides:
    """One aim replaces another, and blocks chosen by hand leave nothing to search for or to force."""
    replaced: set[str] = set()
    if changes.get("blocks"):
        replaced = SEARCH_FIELDS - {"seed"}
    elif any(changes.get(aim) for aim in AIMS):
        replaced = AIMS
    elif changes.get("objective") == "paper":
        replaced = AIMS - {"budget_hours"}
    nested = {name: overlaid(base[name], changes[name]) for name in {"request", "power"} & base.keys() & changes.keys()}
    return {name: value for name, value in base.items() if name not in replaced} | changes | nested
