"""A schedule's life: once a day, keep the plan, move its level, improve it or learn the site again."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

from noisenap_analysis.errors import InputError
from noisenap_analysis.plans.changes import SHIFT_DAYS, RecentDays
from noisenap_analysis.plans.history import LONGEST_HISTORY_DAYS, DateSpans, count_complete_days
from noisenap_analysis.plans.make import make_plan
from noisenap_analysis.plans.plan import Plan
from noisenap_analysis.plans.policy import Life, Policy, with_relearning, within_budget
from noisenap_analysis.plans.request import PlanRequest
from noisenap_analysis.record import Record
from noisenap_analysis.series import Calendar, Series

IMPROVE_EVERY_DAYS = 60
RETRY_DAYS = 7
FAULT_DB, FAULT_DAYS = 15, 14

Action = Literal["learn", "hold", "start", "keep", "shift", "improve", "relearn", "replace", "restore", "defer"]
ReadLevels = Callable[[date, date], Series]


class Decision(Record):
    """Store `life` for the next review, and put `plan` in force if there is one.

    - learn, hold: there is no plan yet, so stay awake; hold means that one was tried and `reason` says what failed.
    - start, improve, replace: a first plan, one from more days, one for a new pattern.
    - shift: the same blocks, with the model moved by `shift_db` unless that looks like a fault of the meter.
    - relearn: the pattern changed, and `full_day_spans` now holds days to learn it on.
    - defer: the pattern changed, but this year's hours are spent or the blocks are the user's. Both this and relearn
      keep the blocks and widen the intervals.
    - restore: the former pattern is back, and so is its plan.
    """

    action: Action
    reason: str
    life: Life
    plan: Plan | None = None
    shift_db: float | None = None

    @property
    def flagged(self) -> bool:
        """Whether the site's users should hear of it."""
        return self.action in ("hold", "shift", "relearn", "defer", "restore")


def review(
    read_levels: ReadLevels,
    today: date,
    plan: Plan | None,
    life: Life,
    policy: Policy,
    calendar: Calendar,
    watched: DateSpans = (),
) -> Decision:
    """Decide from the days before `today`. `watched` holds past and coming watches.

    `read_levels(first, last)` gives those local dates, both included: about seven weeks on most days, and up to two
    years while learning or when a plan is due.
    """
    watched = list(watched)
    if plan is None:
        return _Review(read_levels, today, life, policy, calendar, watched).first_plan()
    life = within_budget(policy, life, plan.hours_awake, today, watched) or life
    return _Review(read_levels, today, life, policy, calendar, watched).check(plan)


@dataclass(frozen=True)
class _Review:
    read_levels: ReadLevels
    today: date
    life: Life
    policy: Policy
    calendar: Calendar
    watched: list[tuple[date, date]]

    def first_plan(self) -> Decision:
        if self.life.next_plan and self.today < self.life.next_plan:
            return self._decide("learn", f"The next try at a plan is on {self.life.next_plan}.")
        series = self._history()
        days, needed = count_complete_days(series), self.policy.learning_days
        if days < needed:
            return self._decide("learn", f"It has {days} of the {needed} complete days that a plan needs.")
        try:
            plan = self._make(series, self.policy.request)
        except InputError as problem:
            return self._hold(str(problem))
        if refusal := self._refusal(plan):
            return self._hold(refusal)
        reason = f"The first plan, from {plan.trained.days} complete days."
        return self._decide("start", reason, plan, next_plan=self._in(IMPROVE_EVERY_DAYS))

    def check(self, plan: Plan) -> Decision:
        life = self.life
        every = self.policy.request.audit_every_days
        # Room for two audits with a skipped one between them, and a week to show the drift before the first.
        recent_series = self.read_levels(self._in(-min(3 * every, 180) - SHIFT_DAYS), self._in(-1))
        recent = RecentDays(plan, recent_series, self.calendar, self.watched)
        outdated = life.pattern_since is not None and not plan.provisional and plan.trained.last < life.pattern_since
        relearning = outdated or (bool(life.relearns) and life.relearns[-1][1] >= self.today)
        # A provisional plan is there to spare a battery the learning, so it waits for its audits to add up.
        judged = max(plan.trained.last, life.judged_until or date.min)
        audits = {} if relearning or plan.provisional else recent.audits(judged)
        last_fit = max((day for day, fits in audits.items() if fits), default=date.min)
        failed = [day for day in audits if day > last_fit]
        # Two odd days in one week are a storm or a festival, not a pattern.
        if failed and (failed[-1] - failed[0]).days >= SHIFT_DAYS:
            return self._changed(plan, recent_series, failed)
        shift = recent.shift()
        if shift and shift.clear and abs(shift.db) >= self.policy.shift_db:
            return self._shifted(plan, shift.db)
        if failed:
            return self._decide("keep", f"The audit of {failed[-1]} sounded unlike its estimate; the next will tell.")
        if life.next_plan is None:
            return self._decide("keep", "The plan is new.", next_plan=self._in(IMPROVE_EVERY_DAYS))
        if self.today >= life.next_plan:
            return self._replan(plan, recent_series, outdated)
        return self._decide(
            "keep", f"Relearning; a new plan is due on {life.next_plan}." if relearning else "The plan holds."
        )

    def _hold(self, why: str) -> Decision:
        return self._decide("hold", f"The sensor stays awake: {why}.", next_plan=self._in(RETRY_DAYS))

    def _shifted(self, plan: Plan, shift_db: float) -> Decision:
        way = "louder" if shift_db > 0 else "quieter"
        reason = f"The last {SHIFT_DAYS} days were {abs(shift_db):.1f} dB {way} than before."
        life, moved = self.life, _moved(plan, shift_db)
        if abs(shift_db) > FAULT_DB and not plan.provisional:
            if life.suspect_since is None or life.suspect_since < self._in(-2 * FAULT_DAYS):
                reason += f" Check the meter: the model follows so large a change only if it lasts {FAULT_DAYS} days."
                life, moved = life.model_copy(update={"suspect_since": self.today}), None
            elif life.suspect_since > self._in(-FAULT_DAYS):
                return self._decide("keep", f"The meter has been suspect since {life.suspect_since}.")
        return Decision(action="shift", reason=reason, life=life, plan=moved, shift_db=round(shift_db, 1))

    def _changed(self, plan: Plan, recent_series: Series, audits: list[date]) -> Decision:
        life, since = self.life, audits[0]
        failed = f"The full days of {since} and {audits[-1]} did not sound as the plan expects"
        if life.former_plan and life.pattern_since:
            former = RecentDays(life.former_plan, recent_series, self.calendar, self.watched)
            if all(former.audits(since - timedelta(days=1)).values()):
                return self._decide(
                    "restore",
                    f"{failed}, but as the site did before {life.pattern_since}.",
                    self._levelled(life.former_plan, recent_series),
                    interludes=[*life.interludes, (life.pattern_since, since - timedelta(days=1))],
                    pattern_since=life.former_since,
                    former_plan=None,
                    former_since=None,
                    judged_until=audits[-1],
                )
        relearning = with_relearning(self.policy, life, plan.hours_awake, self._in(1), self.watched)
        if relearning is None or self.policy.request.blocks:
            why = "the schedule is set by hand" if relearning else "relearning would exceed this year's hours awake"
            reason = f"{failed}, but {why}. Its estimates get wider intervals."
            return self._decide(
                "defer", reason, plan.doubted(), judged_until=audits[-1], next_plan=self._in(IMPROVE_EVERY_DAYS)
            )
        first, last = relearning.relearns[-1]
        changes = {
            "former_plan": plan,
            "former_since": life.pattern_since,
            "pattern_since": since,
            "next_plan": last + timedelta(days=1),
            "judged_until": last,
        }
        reason = f"{failed}, so the sensor measures in full from {first} to {last}."
        return Decision(
            action="relearn", reason=reason, life=relearning.model_copy(update=changes), plan=plan.doubted()
        )

    def _replan(self, old: Plan, recent_series: Series, outdated: bool) -> Decision:
        series, later = self._history(), self._in(IMPROVE_EVERY_DAYS)
        try:
            plan = self._make(series, self.policy.request)
        except InputError as problem:
            return self._decide("keep", f"No new plan yet: {problem}.", next_plan=self._in(RETRY_DAYS))
        if plan.trained.last <= old.trained.last and not old.provisional:
            return self._decide("keep", "No complete day has come since the plan was made.", next_plan=later)
        action = "replace" if outdated or old.provisional else "improve"
        reason = f"A plan from {plan.trained.days} complete days since {plan.trained.first}."
        if refusal := self._refusal(plan):
            # The sensor is told nothing, but its estimates still deserve the newer model and its wider intervals.
            same = PlanRequest(
                **self.policy.request.model_dump(include={"seed", "periods", "audit_every_days", "power"}),
                blocks=old.blocks,
                block_minutes=old.block_minutes,
            )
            action, reason, plan = "hold", f"The blocks stay as they are: {refusal}.", self._make(series, same)
        return self._decide(action, reason, self._levelled(plan, recent_series), next_plan=later)

    def _history(self) -> Series:
        return self.read_levels(max(self._in(-LONGEST_HISTORY_DAYS), self.life.pattern_since or date.min), self._in(-1))

    def _make(self, series: Series, request: PlanRequest) -> Plan:
        return make_plan(series, self.calendar, request, self.watched + self.life.interludes)

    def _refusal(self, plan: Plan) -> str | None:
        return None if plan.objective == "manual" else plan.refusal(self.policy.lden_limit_db)

    def _levelled(self, plan: Plan, recent_series: Series) -> Plan:
        """At the last week's level, so that a shift that has been flagged is not flagged again."""
        shift = RecentDays(plan, recent_series, self.calendar, self.watched).shift()
        return _moved(plan, shift.db) if shift and abs(shift.db) <= FAULT_DB else plan

    def _decide(self, action: Action, reason: str, plan: Plan | None = None, **changes: Any) -> Decision:
        return Decision(action=action, reason=reason, life=self.life.model_copy(update=changes), plan=plan)

    def _in(self, days: int) -> date:
        return self.today + timedelta(days=days)


def _moved(plan: Plan, shift_db: float) -> Plan:
    return plan.model_copy(update={"model": plan.model.shifted(shift_db)})
