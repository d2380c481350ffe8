"""What users order: blocks by hand, a plan, an earlier version, a mode, or other settings."""

from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection

from noisenap.errors import Conflict, NotFound
from noisenap.schedules.places import read_places
from noisenap.schedules.planning import SEARCH_FIELDS, Overrides, overlaid, policy_of
from noisenap.schedules.plans import get_plan, put_in_force, store_plan
from noisenap.schedules.states import Mode, State, lock_state, write_state
from noisenap.schedules.versions import issue, list_versions, refresh
from noisenap.schedules.wire import ALL_DAY, Blocks
from noisenap.sensors import Sensor, record_change
from noisenap.sensors.models import Line
from noisenap.store import Author, Site
from noisenap_analysis.errors import InputError
from noisenap_analysis.plans import Policy
from noisenap_analysis.plans.request import BlockMinutes

RowId = Annotated[int, Field(ge=1, lt=2**31)]


class ScheduleOrder(BaseModel):
    """Give `blocks` or `plan`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"blocks": [16, 17, 44]}]})

    blocks: list[int] | None = Field(None, min_length=1, max_length=144, description="Indexes from local midnight")
    block_minutes: BlockMinutes = 30
    plan: RowId | None = Field(
        None, description="A stored plan. One of another sensor or place is borrowed, as provisional"
    )
    reason: Line | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.blocks is None) == (self.plan is None):
            raise ValueError("give either blocks or plan; to measure all day, DELETE the schedule")
        last = 24 * 60 // self.block_minutes - 1
        if outside := [block for block in self.blocks or () if not 0 <= block <= last]:
            raise InputError(f"there is no block {outside[0]} of {self.block_minutes} minutes; use 0 to {last}")
        return self


def set_schedule(db: Connection, site: Site, sensor: Sensor, order: ScheduleOrder, author: Author) -> None:
    """Blocks chosen by hand make the mode manual, and a plan from a search makes it auto."""
    state = lock_state(db, site, sensor)
    if order.plan:
        push_plan(db, site, state, order.plan, author, order.reason)
    else:
        blocks = Blocks(sorted(set(order.blocks or ())), order.block_minutes)
        _order(db, state, "manual", blocks, None, order.reason or "set by hand", author)


def push_plan(
    db: Connection, site: Site, state: State, plan_id: int, author: Author, reason: str | None = None
) -> None:
    """Under `lock_state`. What the plan was asked for is also what the planner asks for from now on."""
    stored, sensor = get_plan(db, plan_id), state.sensor
    plan, cause = stored.plan, f"pushed plan {plan_id}"
    tomorrow = state.today + timedelta(days=1)
    if stored.sensor_id != sensor.id or not read_places(db, sensor).fits(plan, tomorrow, state.today):
        plan = plan.borrowed(sensor.timezone, sensor.day_calendar)
        plan_id = store_plan(db, sensor, plan, stored.request, author)
        cause = f"borrowed plan {stored.id} of {stored.sensor_id}"
    elif not stored.request.blocks:
        state = override(db, site, state, {"request": stored.request.model_dump(mode="json", include=SEARCH_FIELDS)})
    mode = "manual" if stored.request.blocks else "auto"
    _order(db, state, mode, Blocks(plan.blocks, plan.block_minutes), plan_id, reason or cause, author)


def clear_schedule(db: Connection, site: Site, sensor: Sensor, author: Author) -> None:
    """Measure all day, until the mode is set back to auto."""
    _order(db, lock_state(db, site, sensor), "always-on", ALL_DAY, None, "cleared", author)


def restore_version(db: Connection, site: Site, sensor: Sensor, version: int, author: Author) -> None:
    """That version's blocks and plan, as a new version. The mode leaves auto, or the planner would undo it."""
    state = lock_state(db, site, sensor)
    found = list_versions(db, sensor, version + 1, 1)
    if not found or found[0].version != version:
        raise NotFound(f'"{sensor.id}" has no version {version}; `noisenap schedule history` lists them', "version")
    blocks = Blocks(found[0].blocks, found[0].block_minutes)
    mode = "manual" if blocks.indexes else "always-on"
    _order(db, state, mode, blocks, found[0].plan_id, f"restored version {version}", author)


def set_mode(db: Connection, site: Site, sensor: Sensor, mode: Mode, author: Author) -> None:
    """Manual keeps the present blocks. In auto, the planner's next review plans the sensor or has it learn."""
    if mode == "always-on":
        return clear_schedule(db, site, sensor, author)
    state = lock_state(db, site, sensor)
    if mode == "manual" and state.wire.blocks is None:
        raise Conflict(f'"{sensor.id}" has no blocks to keep; set some, which makes its mode manual', "mode")
    write_state(db, sensor, mode=mode)
    record_change(db, author, sensor.id, f"set the mode to {mode}")
    refresh(db, replace(state, mode=mode), author)


def set_policy(db: Connection, site: Site, state: State, changes: Policy | None, author: Author) -> State:
    """Under `lock_state`. Change the fields that were given; None goes back to the defaults."""
    if changes and changes.request.blocks:
        raise InputError("blocks are not a setting; set the schedule by hand, or use forced_on", "request.blocks")
    if changes is None:
        state, what = override(db, site, replace(state, overrides={}), {}), "reset the planning settings"
    else:
        state = override(db, site, state, changes.model_dump(mode="json", exclude_unset=True))
        what = f"set the planning settings {changes.model_dump_json(exclude_unset=True)}"
    record_change(db, author, state.sensor.id, what)
    refresh(db, state, author)
    return state


def override(db: Connection, site: Site, state: State, changes: Overrides) -> State:
    """Under `lock_state`. Lay these over the sensor's settings."""
    overrides = overlaid(state.overrides, changes)
    policy = policy_of(state.sensor, overrides, site.settings)
    write_state(db, state.sensor, overrides=overrides)
    return replace(state, overrides=overrides, policy=policy)


def _order(
    db: Connection, state: State, mode: Mode, blocks: Blocks, plan_id: int | None, reason: str, author: Author
) -> None:
    # The planner's wait for a better plan starts again, unless it is collecting the days for one.
    relearning = any(last >= state.today for _, last in state.life.relearns)
    life = state.life if relearning else state.life.model_copy(update={"next_plan": None})
    findings = state.findings.model_copy(update={"withheld": None, "verdict": None})
    write_state(
        db, state.sensor, mode=mode, life=life.model_dump(mode="json"), findings=findings.model_dump(mode="json")
    )
    if plan_id:
        put_in_force(db, state.sensor, plan_id, state.today + timedelta(days=1))
    ordered = replace(state, mode=mode, life=life)
    if (blocks, plan_id) != (state.wire.awake, state.plan_id):
        issue(db, ordered, blocks, plan_id, reason, author)
    else:
        record_change(db, author, state.sensor.id, f"kept the schedule, in the mode {mode}: {reason}")
        refresh(db, ordered, author)
