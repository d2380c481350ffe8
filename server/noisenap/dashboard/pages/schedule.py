"""One sensor's schedule, and what other blocks would cost."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request, Response
from sqlalchemy import Connection

from noisenap import schedules
from noisenap.api.context import CurrentSensor, CurrentSite
from noisenap.dashboard.pages.sensor import heading
from noisenap.dashboard.rendering import page, page_router
from noisenap.dashboard.trade_off import trade_off
from noisenap.errors import NotFound
from noisenap.reports.charts import CurveChart, curve_chart, measured_curves
from noisenap.reports.sheets import chosen_dates, current_plan, read_sheet
from noisenap.schedules import StoredPlan
from noisenap.schedules.wire import Blocks
from noisenap.sensors import Sensor
from noisenap.store import Site
from noisenap_analysis.energy import Energy, energy_use
from noisenap_analysis.errors import InputError
from noisenap_analysis.plans import Policy, Quality, times_of
from noisenap_analysis.plans.request import BUDGET_HOURS, BlockMinutes

SHOWN_VERSIONS = 30

router = page_router("/sensors/{id}/schedule")

BlockIndexes = Annotated[list[Annotated[int, Query(ge=0, lt=144)]] | None, Query(max_length=144)]


@dataclass(frozen=True)
class Choice:
    """Blocks and their forecast. `source` is `current`, `plan` or `edited`. Without `quality`, `notes` say why."""

    source: str
    awake: Blocks
    energy: Energy
    quality: Quality | None
    notes: list[str]


@router.get("")
def schedule_page(
    request: Request,
    site: CurrentSite,
    sensor: CurrentSensor,
    plan_id: Annotated[int | None, Query(alias="plan", ge=1, lt=2**31)] = None,
    blocks: BlockIndexes = None,
    block_minutes: BlockMinutes | None = None,
) -> Response:
    """`block_minutes` comes with blocks that were edited by hand, even if none is left."""
    with site.database.read() as db:
        schedule, policy = schedules.get_schedule(db, site, sensor), schedules.read_state(db, site, sensor).policy
        preview = _own_plan(db, sensor, plan_id) if plan_id else None
        basis = preview or current_plan(db, sensor)
        minutes = basis.block_minutes if basis and not schedule.blocks else schedule.block_minutes
        choice = current = _choice("current", Blocks(schedule.blocks, minutes), policy, schedule.quality, [])
        if preview:
            choice = _choice(
                "plan", Blocks(preview.blocks, preview.block_minutes), policy, preview.quality, preview.notes
            )
        edited = _checked(blocks, block_minutes) if block_minutes else choice.awake
        if edited != choice.awake:
            choice = _edited(db, site, sensor, edited, policy)
        hours = choice.awake.hours_awake
        error = (hours, choice.quality.lden_error_db) if choice.quality else None
        battery = (hours, choice.energy.scheduled.battery_days) if choice.awake.indexes else None
        return page(
            request,
            "schedule",
            row=heading(db, site, sensor),
            schedule=schedule,
            policy=policy,
            budget_hours=BUDGET_HOURS,
            current=current,
            choice=choice,
            preview=preview,
            block_times=[times_of([n], choice.awake.minutes)[0] for n in range(24 * 60 // choice.awake.minutes)],
            curves=_curves(db, site, sensor, basis),
            trade_offs=trade_off(basis.plan, policy, error, battery) if basis and basis.plan.trade_off else [],
            versions=schedules.list_versions(db, sensor, limit=SHOWN_VERSIONS),
            watches=schedules.list_watches(db, site, sensor),
        )


def _checked(blocks: list[int] | None, block_minutes: int) -> Blocks:
    if blocks and max(blocks) * block_minutes >= 24 * 60:
        raise InputError(f"there is no block {max(blocks)} of {block_minutes} minutes in a day", "blocks")
    return Blocks(sorted(set(blocks)) if blocks else None, block_minutes)


def _own_plan(db: Connection, sensor: Sensor, plan_id: int) -> StoredPlan:
    if (plan := schedules.get_plan(db, plan_id)).sensor_id != sensor.id:
        raise NotFound(f'"{sensor.id}" has no plan {plan_id}', "plan")
    return plan


def _choice(source: str, awake: Blocks, policy: Policy, quality: Quality | None, notes: list[str]) -> Choice:
    energy = energy_use(policy.request.power, *awake, policy.request.audit_every_days)
    return Choice(source, awake, energy, quality, notes)


def _edited(db: Connection, site: Site, sensor: Sensor, awake: Blocks, policy: Policy) -> Choice:
    if awake.indexes is None:
        return _choice("edited", awake, policy, None, [])
    try:
        found = schedules.evaluate_blocks(db, site, sensor, awake.indexes, awake.minutes)
    except InputError as lack:
        return _choice("edited", awake, policy, None, [f"No error can be predicted: {lack}"])
    return Choice("edited", awake, found.energy, found.quality, found.notes)


def _curves(db: Connection, site: Site, sensor: Sensor, plan: StoredPlan | None) -> CurveChart:
    if plan:
        return curve_chart({}, plan.plan.day_type_curves)
    dates = chosen_dates(db, [sensor], None, None, site.clock.now())
    return curve_chart(measured_curves(*read_sheet(db, site, sensor, *dates)), {})
