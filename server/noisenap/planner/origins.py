"""Telling a plan that a sensor learnt for itself from one that came out of imported history."""

from noisenap.schedules.states import State
from noisenap_analysis.plans import Plan
from noisenap_analysis.series import local_date


def marked(plan: Plan, state: State) -> Plan:
    """Provisional if the sensor cannot have measured any of the days that the plan learnt from."""
    added = local_date(int(state.sensor.created_at.timestamp()), state.sensor.timezone)
    # A sensor that sends no status, or whose clock is behind, may be replaying days from before it was added.
    imported = not state.heard_from or (state.reports_status and plan.trained.last < added <= state.today)
    return plan.model_copy(update={"provisional": True}) if imported else plan
