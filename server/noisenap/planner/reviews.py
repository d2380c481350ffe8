"""A sensor's daily review: its levels go to the lifecycle policy, and the policy's decision is carried out."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
from sqlalchemy import Connection, select

from noisenap.levels import read_series, stored_span
from noisenap.planner.due import PLANNER, last_change
from noisenap.planner.origins import marked
from noisenap.schedules.estimates import day_lden
from noisenap.schedules.history import read_dates
from noisenap.schedules.places import Places, read_places
from noisenap.schedules.planning import changed_request
from noisenap.schedules.plans import fitting_plan, put_in_force, store_plan
from noisenap.schedules.states import Findings, LatestDay, Mode, State, read_state, write_state
from noisenap.schedules.versions import issue, refresh, renewal_time
from noisenap.schedules.watch_dates import watched_dates
from noisenap.schedules.wire import ALL_DAY, Blocks
from noisenap.sensors import Sensor, list_sensors, lock_sensors, record_change
from noisenap.store import Author, Site
from noisenap.store.tables.schedules import schedule_states
from noisenap_analysis.plans import Decision, Plan, Policy, review
from noisenap_analysis.plans.history import FEWEST_DAYS
from noisenap_analysis.series import Series, day_start, local_date
from noisenap_analysis.series.localtime import DAY_S

NOTICE_DAYS = 14
_DAY = timedelta(days=1)
_FAILED = "The daily review failed: "


@dataclass(frozen=True)
class Progress:
    """How far a sensor's levels reach. `today` is the first local date that they have not seen out."""

    first: date
    today: date
    review_hour: int


@dataclass(frozen=True)
class Review:
    """What was decided, and the newest change to the sensor that it took into account."""

    change: int
    progress: Progress | None = None
    decision: Decision | None = None
    latest_day: LatestDay | None = None


def read_progress(db: Connection, sensor: Sensor) -> Progress | None:
    """None if there are no levels. Days are counted by them and not by any clock, so history is learnt from too."""
    if (span := stored_span(db, sensor)) is None:
        return None
    last_hour = read_series(db, sensor, span[1] - 3600, span[1])
    heard = last_hour.instants[~np.isnan(last_hour.leq_db)]
    today = local_date(int(heard[-1]) + last_hour.step if len(heard) else span[1] - 1, sensor.timezone)
    closing_hour = (day_start(today + _DAY, sensor.timezone) - 1) // 3600
    return Progress(local_date(span[0], sensor.timezone), today, max(closing_hour, span[1] // 3600))


def decide(db: Connection, site: Site, sensor: Sensor, change: int) -> Review:
    """It only reads, since it may take a second. `change` is from before the sensor was read."""
    state = read_state(db, site, sensor)
    if (progress := read_progress(db, sensor)) is None:
        return Review(change)
    reviewed = db.scalar(select(schedule_states.c.reviewed_change).where(schedule_states.c.sensor == sensor.key))
    yesterday, changed = progress.today - _DAY, change != reviewed
    if not changed and state.findings.reviewed_through == yesterday:
        return Review(change, progress, None, state.findings.latest_day)

    places = read_places(db, sensor)
    plan, (moved, _) = _plan_in_use(db, state, places), places.around(state.today)

    def read_levels(first: date, last: date) -> Series:
        # Once the blocks are settled, an import of coarser levels must not make the rest too coarse for them.
        block_minutes = state.wire.block_minutes if plan or state.mode == "manual" else None
        return read_dates(db, sensor, min(max(first, progress.first, moved), last), last, block_minutes)

    decision = None
    if state.mode != "always-on":
        life = state.life
        # An import or a new setting may be what a withheld plan was waiting for, and a move ends the old plan's wait.
        if plan is None and (changed or (state.mode == "auto" and state.wire.blocks)):
            life = life.model_copy(update={"next_plan": None})
        watched = watched_dates(db, sensor)
        decision = review(read_levels, progress.today, plan, life, _policy(state), sensor.day_calendar, watched)
        if decision.action == "learn" and moved > progress.first:
            reason = f"{decision.reason} It was moved on {moved}, so earlier days do not count."
            decision = decision.model_copy(update={"reason": reason})
    return Review(change, progress, decision, day_lden(db, sensor, yesterday))


def carry_out(db: Connection, site: Site, state: State, found: Review) -> None:
    """Under `lock_state`. If a user has changed the sensor since it was read, it stays due and nothing is done."""
    sensor, author = state.sensor, site.author(PLANNER)
    if last_change(db, sensor) != found.change:
        return
    findings, issued = state.findings, False
    if (findings.withheld or "").startswith(_FAILED):
        findings = findings.model_copy(update={"withheld": None})
    progress, decision = found.progress, found.decision
    if progress:
        if decision:
            if decision.life != state.life:
                state = replace(state, life=decision.life)
                write_state(db, sensor, life=decision.life.model_dump(mode="json"))
            issued = _follow(db, state, decision, progress.today, author)
            findings = _told(findings, decision, state.mode, progress.today)
        if findings.notice_since and (progress.today - findings.notice_since).days >= NOTICE_DAYS:
            findings = findings.model_copy(update={"notice": None, "notice_since": None})
        yesterday, latest_day = progress.today - _DAY, found.latest_day
        if latest_day is None and decision and decision.plan:  # it may be the first model that fits that day
            latest_day = day_lden(db, sensor, yesterday)
        findings = findings.model_copy(update={"reviewed_through": yesterday, "latest_day": latest_day})
    if not issued:
        write_state(db, sensor, renew_at=renewal_time(state.wire, state, author.at))
        refresh(db, state, author, decision.reason if decision and decision.action == "relearn" else None)
    _close(db, sensor, findings, progress.review_hour if progress else 0)


def give_up(db: Connection, site: Site, sensor_key: int, error: str) -> None:
    """Leave the schedule as it is for a day. It leans on nothing that a review reads, since that may be what failed."""
    for sensor in list_sensors(db, keys=[sensor_key]):
        lock_sensors(db, [sensor.id])
        span = stored_span(db, sensor)
        write_state(db, sensor, renew_at=site.clock.now() + DAY_S)
        known = db.scalar(select(schedule_states.c.findings).where(schedule_states.c.sensor == sensor_key)) or {}
        findings = Findings.model_validate(known | {"withheld": _FAILED + error})
        _close(db, sensor, findings, span[1] // 3600 + 23 if span else 0)


def _close(db: Connection, sensor: Sensor, findings: Findings, review_hour: int) -> None:
    reviewed = {"review_hour": review_hour, "reviewed_change": last_change(db, sensor)}
    write_state(db, sensor, findings=findings.model_dump(mode="json"), **reviewed)


def _plan_in_use(db: Connection, state: State, places: Places) -> Plan | None:
    """The plan of the wanted blocks. One made by hand does not count once the planner has been given the choice."""
    stored = fitting_plan(db, state.sensor, places, state.today)
    if stored is None or (stored.blocks, stored.block_minutes) != state.wire.awake:
        return None
    return None if state.mode == "auto" and stored.request.blocks else stored.plan


def _policy(state: State) -> Policy:
    if state.mode == "auto":
        return state.policy
    # The sensor sleeps already, so a rough model soon is better than a good one after a year of audits.
    blocks = {"blocks": state.wire.blocks, "block_minutes": state.wire.block_minutes}
    request = changed_request(state.policy.request, blocks)
    return state.policy.model_copy(update={"request": request, "learning_days": FEWEST_DAYS})


def _follow(db: Connection, state: State, decision: Decision, today: date, author: Author) -> bool:
    """Whether that took a new version."""
    blocks, plan_id = state.wire.awake, None
    if plan := decision.plan:
        plan_id = store_plan(db, state.sensor, marked(plan, state), _policy(state).request, author)
        blocks = Blocks(plan.blocks, plan.block_minutes)
        put_in_force(db, state.sensor, plan_id, today + _DAY)
    elif decision.action in ("learn", "hold"):
        blocks = ALL_DAY
    if state.mode == "auto" and blocks != state.wire.awake:
        issue(db, state, blocks, plan_id, decision.reason, author)
        return True
    if decision.plan or (decision.flagged and state.mode == "auto" and decision.reason != state.findings.withheld):
        record_change(db, author, state.sensor.id, f"{decision.action}: {decision.reason}")
    return False


def _told(findings: Findings, decision: Decision, mode: Mode, today: date) -> Findings:
    news: dict[str, object] = {"verdict": decision.reason}
    if mode == "manual" and decision.action in ("learn", "hold"):
        cause = decision.reason.partition(": ")[2] or decision.reason
        news = {"verdict": f"There is no model of these blocks yet. {cause[0].upper()}{cause[1:]}", "withheld": None}
    elif decision.action == "hold":
        news["withheld"] = decision.reason
    elif decision.flagged:
        news |= {"notice": decision.reason, "notice_since": today}
    elif decision.plan:
        news["withheld"] = None
    return findings.model_copy(update=news)
