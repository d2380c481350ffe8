"""Making the plans that users ask for: read here, searched wherever there are cores, and stored here."""

import traceback
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from noisenap.planner.claims import Claim
from noisenap.planner.jobs import Result
from noisenap.planner.orders import PlanOrder
from noisenap.planner.origins import marked
from noisenap.schedules.history import read_training
from noisenap.schedules.orders import override, push_plan
from noisenap.schedules.planning import changed_request
from noisenap.schedules.plans import store_plan
from noisenap.schedules.states import State
from noisenap.schedules.wire import DateSpan
from noisenap.store import Site
from noisenap_analysis.plans import Plan, PlanRequest, make_plan
from noisenap_analysis.series import Calendar, Series


class Task(NamedTuple):
    """The arguments of `make_plan`. It is all that a worker on another machine needs."""

    series: Series
    calendar: Calendar
    request: PlanRequest
    left_out: list[DateSpan]


def read_task(db: Connection, state: State, taken: Claim) -> Task:
    """Raises InputError if the order cannot be met."""
    order = PlanOrder.checked(taken.order or {})
    series, left_out = read_training(db, state, order.first, order.end and order.end - timedelta(days=1))
    return Task(series, state.sensor.day_calendar, changed_request(state.policy.request, order.changes), left_out)


def store_result(site: Site, taken: Claim, request: PlanRequest, plan: Plan, db: Connection, state: State) -> Result:
    """Under `lock_state`. Store the plan, and push it if the order, the mode and the Lden limit allow."""
    order, author = PlanOrder.checked(taken.order or {}), site.author(taken.author)
    plan_id = store_plan(db, state.sensor, marked(plan, state), request, author)
    withheld = None if order.push is False else _obstacle(state, order, plan)
    if pushed := order.push is not False and not withheld:
        kept = {name: value for name, value in order.changes.items() if name in ("audit_every_days", "power")}
        push_plan(db, site, override(db, site, state, {"request": kept}), plan_id, author)
    return Result(
        **{name: getattr(plan, name) for name in ("block_minutes", "blocks", "times", "quality")},
        plan_id=plan_id,
        pushed=pushed,
        withheld=withheld and f"Not pushed: {withheld}. To use it all the same, set the schedule to plan {plan_id}.",
    )


def _obstacle(state: State, order: PlanOrder, plan: Plan) -> str | None:
    if not order.push and state.mode != "auto":
        return f"the sensor's mode is {state.mode}"
    return plan.refusal(state.policy.lden_limit_db)


def attempt(task: Task) -> Plan | Exception:
    """An error is returned, so that one sensor's cannot stop the others' plans."""
    try:
        return make_plan(*task)
    except Exception as error:
        error.add_note(traceback.format_exc())  # a traceback does not survive the journey from a worker
        return error
