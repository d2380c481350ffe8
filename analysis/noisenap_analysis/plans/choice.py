"""Choosing blocks: once from all the days for the plan, and once in each fold to see how well that does."""

from dataclasses import dataclass, replace

import numpy as np

from noisenap_analysis.energy import energy_use
from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import KIND_TYPES, FullDays, SiteModel
from noisenap_analysis.estimation.model import DAY_MINUTES
from noisenap_analysis.plans.held_out import FOLDS, HeldOut, Trial, quality
from noisenap_analysis.plans.history import History
from noisenap_analysis.plans.objective import LevelsObjective
from noisenap_analysis.plans.plan import PaperAccuracy, Quality
from noisenap_analysis.plans.request import BUDGET_HOURS, PlanRequest
from noisenap_analysis.plans.times import blocks_of, times_of
from noisenap_analysis.search import Masks, Space, block_areas, paper_schedule, search
from noisenap_analysis.series import Series

GENERATIONS = 30
TRADE_OFF_HOURS = (0.5, 1, 2, 3, 4, 6, 8)
# Past this many blocks a search costs seconds and gains nothing on adding the best block each time.
LARGEST_SEARCH = 16


@dataclass(frozen=True, eq=False)
class Choice:
    """The blocks, and the trial of the way in which they were chosen."""

    mask: Masks
    trial: Trial
    paper: PaperAccuracy | None = None


class Chooser:
    """Answers one request on one history."""

    def __init__(self, history: History, model: SiteModel, request: PlanRequest) -> None:
        self._history, self._request, self._block_minutes = history, request, model.block_minutes
        self.held_out = HeldOut(history, request.periods)
        self.space = _space(request, model.block_minutes)
        self._objective = LevelsObjective(model, request.periods)
        self._fold_objectives = [LevelsObjective(fold.model, request.periods) for fold in self.held_out.folds]
        self._forced = self._mask(list(self.space.forced_on))
        self._sizes = range(max(len(self.space.forced_on), 1), self.space.n_features - len(self.space.forced_off) + 1)

    def choose(self, series: Series) -> Choice:
        """The blocks that the request asks for."""
        request = self._request
        if request.blocks:
            return self._by_hand(request.blocks)
        if request.objective == "paper":
            return self._by_paper(series)
        if request.target_error_db:
            return self._by_target(request.target_error_db)
        if request.battery_days:
            return self._by_battery(request.battery_days)
        return self._by_size(self._size(request.budget_hours or BUDGET_HOURS))

    def trade_off(self, chosen: Quality) -> list[Quality]:
        """The quality at other budgets, from blocks added one by one, with the chosen plan's in its place."""
        points, masks = {chosen.hours_awake: chosen}, [self._forced] * FOLDS
        for size in sorted({int(hours * 60 // self._block_minutes) for hours in TRADE_OFF_HOURS} & set(self._sizes)):
            masks = self._grown(masks, size)
            if (hours := round(size * self._block_minutes / 60, 2)) not in points:
                points[hours] = quality(self.held_out.trial(masks))
        return [points[hours] for hours in sorted(points)]

    def _by_hand(self, blocks: list[int]) -> Choice:
        if outside := [block for block in blocks if block not in range(self.space.n_features)]:
            last = self.space.n_features - 1
            raise InputError(
                f"there is no block {outside[0]} of {self._block_minutes} minutes; use 0 to {last}", "blocks"
            )
        return Choice(self._mask(blocks), self.held_out.trial([self._mask(blocks)] * FOLDS))

    def _by_size(self, size: int) -> Choice:
        folds = zip(self._fold_objectives, self.held_out.folds, strict=True)
        masks = [self._search(objective, fold.training, size) for objective, fold in folds]
        return Choice(self._search(self._objective, self._history.full, size), self.held_out.trial(masks))

    def _by_target(self, target_db: float) -> Choice:
        masks = [self._forced] * FOLDS
        for size in self._sizes:
            masks = self._grown(masks, size)
            trial = self.held_out.trial(masks)
            if quality(trial).lden_error_db <= target_db:
                searched = self._by_size(size)
                if quality(searched.trial).lden_error_db <= target_db:
                    return searched
                return Choice(self._objective.grown(self._forced, self.space, size), trial)
        reached = quality(self.held_out.trial(masks)).lden_error_db
        raise InputError(
            f"even with every allowed block awake the Lden error is {reached:.2f} dB, above the target of "
            f"{target_db:g} dB; raise the target or force less off",
            "target_error_db",
        )

    def _by_battery(self, days: float) -> Choice:
        def lasts(mask: Masks) -> float:
            blocks = np.flatnonzero(mask).tolist()
            use = energy_use(self._request.power, blocks, self._block_minutes, self._request.audit_every_days)
            return use.scheduled.battery_days

        mask, largest = self._forced, 0
        for size in self._sizes:
            mask = self._objective.grown(mask, self.space, size)
            if lasts(mask) < days:
                break
            largest = size
        # The search may spread the same hours over more wake-ups.
        for size in range(largest, self._sizes[0] - 1, -1):
            if lasts(mask := (choice := self._by_size(size)).mask) >= days:
                return choice
        raise InputError(
            f"even the shortest schedule empties the battery in {lasts(mask):g} days (modelled), short of {days:g}; "
            "use a larger battery, fewer audits or parts that draw less asleep",
            "battery_days",
        )

    def _by_paper(self, series: Series) -> Choice:
        request, history = self._request, self._history
        space = replace(self.space, max_size=request.budget_hours and self._size(request.budget_hours))
        dates, areas = block_areas(series, self._block_minutes)
        areas = areas[np.searchsorted(dates, history.curves.dates[history.full.index])]
        tests = [np.isin(history.full.index, fold.test.index) for fold in self.held_out.folds]
        final, *folds = (
            paper_schedule(areas, KIND_TYPES[history.full.kinds], space, request.method, request.seed, unseen=unseen)
            for unseen in (np.zeros(len(areas), dtype=np.bool_), *tests)
        )
        unseen = [(f.unseen_accuracy, f.all_blocks_unseen_accuracy) for f in folds if f.unseen_accuracy is not None]
        chosen_unseen, all_unseen = np.mean(np.array(unseen), axis=0).round(3)
        accuracy = PaperAccuracy(
            training=round(final.training_accuracy, 3),
            unseen=chosen_unseen,
            all_blocks_training=round(final.all_blocks_training_accuracy, 3),
            all_blocks_unseen=all_unseen,
        )
        return Choice(final.search.mask, self.held_out.trial([fold.search.mask for fold in folds]), accuracy)

    def _search(self, objective: LevelsObjective, days: FullDays, size: int) -> Masks:
        searched = min(size, max(LARGEST_SEARCH, self._sizes[0]))
        space, request = replace(self.space, max_size=searched), self._request
        found = search(objective, space, request.method, request.seed, generations=GENERATIONS, features=days.levels_db)
        mask = objective.polished(found.mask, space)
        return objective.grown(mask, self.space, size) if size > searched else mask

    def _grown(self, masks: list[Masks], size: int) -> list[Masks]:
        return [
            objective.grown(mask, self.space, size)
            for objective, mask in zip(self._fold_objectives, masks, strict=True)
        ]

    def _size(self, hours: float) -> int:
        size = int(hours * 60 / self._block_minutes + 1e-9)
        if size < self._sizes[0]:
            what = "the times forced on take" if self.space.forced_on else "one block takes"
            needed = self._sizes[0] * self._block_minutes / 60
            raise InputError(f"the budget is {hours:g} h a day, but {what} {needed:g} h; raise it", "budget_hours")
        return min(size, self._sizes[-1])

    def _mask(self, blocks: list[int]) -> Masks:
        return np.isin(np.arange(self.space.n_features), blocks)


def _space(request: PlanRequest, block_minutes: int) -> Space:
    on, off = blocks_of(request.forced_on, block_minutes), blocks_of(request.forced_off, block_minutes)
    if both := sorted(set(on) & set(off)):
        times = ", ".join(times_of(both, block_minutes))
        raise InputError(f"{times} is forced both on and off; choose one", "forced_off")
    if len(off) == DAY_MINUTES // block_minutes:
        raise InputError("the whole day is forced off; leave some time to measure in", "forced_off")
    return Space(DAY_MINUTES // block_minutes, None, on, off)
