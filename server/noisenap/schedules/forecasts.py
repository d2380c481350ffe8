"""What blocks would cost in charge and in error, before anyone commits to them."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from noisenap.schedules.history import read_training
from noisenap.schedules.planning import changed_request
from noisenap.schedules.states import State, read_state
from noisenap.schedules.wire import Blocks
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap_analysis.energy import Energy, energy_use
from noisenap_analysis.plans import Quality, make_plan
from noisenap_analysis.plans.plan import Baselines


class Evaluation(BaseModel):
    """Blocks chosen by hand, scored on days that the model had not seen."""

    block_minutes: int
    blocks: list[int]
    times: list[str]
    quality: Quality
    baselines: Baselines
    within_limit: bool = Field(description="The Lden error is within the sensor's limit")
    energy: Energy
    notes: list[str]


def evaluate_blocks(db: Connection, site: Site, sensor: Sensor, blocks: list[int], block_minutes: int) -> Evaluation:
    """It searches for nothing and stores nothing, so a page can call it as blocks are edited."""
    state = read_state(db, site, sensor)
    request = changed_request(state.policy.request, {"blocks": blocks, "block_minutes": block_minutes})
    series, left_out = read_training(db, state)
    plan = make_plan(series, sensor.day_calendar, request, left_out)
    return Evaluation(
        **{name: getattr(plan, name) for name in ("block_minutes", "blocks", "times", "quality", "baselines", "notes")},
        within_limit=plan.quality.lden_error_db <= state.policy.lden_limit_db,
        energy=_energy(state, Blocks(plan.blocks, plan.block_minutes)),
    )


def sensor_energy(db: Connection, site: Site, sensor: Sensor) -> Energy:
    """Always awake, under the wanted schedule, and while learning. It is modelled, not measured."""
    state = read_state(db, site, sensor)
    return _energy(state, state.wire.awake)


def _energy(state: State, blocks: Blocks) -> Energy:
    request = state.policy.request
    return energy_use(request.power, *blocks, request.audit_every_days, state.policy.learning_days)
