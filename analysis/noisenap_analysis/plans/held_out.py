"""How a way of choosing blocks does on days that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation import (
    KIND_TYPES,
    Calibration,
    DayLevels,
    Evidence,
    FullDays,
    SiteModel,
    day_levels,
    excess,
    fit_model,
    only,
)
from noisenap_analysis.estimation.model import LDEN, LEQ, LNIGHT
from noisenap_analysis.estimation.periods import indicator_levels, period_shares
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.plans.history import History
from noisenap_analysis.plans.plan import Quality
from noisenap_analysis.search import Masks
from noisenap_analysis.series import to_energy
from noisenap_analysis.series.decibels import Floats

FOLDS = 4
# A few weeks show little of a 5% tail, so what is typical of streets counts as this many days.
TYPICAL_DAYS = 60
TYPICAL_EXCESS_DAYS = 20
LIVELY_ERROR_DB = 0.4


@dataclass(frozen=True, eq=False)
class Fold:
    """A run of days held out, and the model learnt from the others."""

    training: FullDays
    test: FullDays
    model: SiteModel


@dataclass(frozen=True, eq=False)
class Trial:
    """Every held-out day's estimate beside its truth."""

    hours_awake: float
    right_type: NDArray[np.bool_]
    errors_db: Floats  # the truth less the estimate, days x INDICATORS
    missed_exposure: Floats
    days: DayLevels

    def calibration(self) -> Calibration:
        """Intervals and an energy correction that would have been right on these days."""
        typical, count = Calibration(), len(self.errors_db)
        standard_errors = self.days.standard_error_db
        scores = self.errors_db / np.maximum(standard_errors, 0.01)
        weight = (standard_errors > 0.01).sum(axis=0) / (count + TYPICAL_DAYS)
        below, above = (
            (1 - weight) * np.array(usual)
            + weight * np.maximum(np.quantile(sign * scores, 0.95, axis=0, method="median_unbiased"), 0.5)
            for sign, usual in ((-1, typical.below), (1, typical.above))
        )
        # A site as regular as a machine hall has none of a street's rare loud events.
        liveliness = min(float(np.abs(self.errors_db[:, LDEN]).mean()) / LIVELY_ERROR_DB, 1)
        prior_db = liveliness * np.array(typical.excess_db)
        found = excess(self.missed_exposure, self.days.estimated_exposure, prior_db, TYPICAL_EXCESS_DAYS)
        return Calibration(
            below=below.round(3).tolist(),
            above=above.round(3).tolist(),
            excess_db=found.db.round(3).tolist(),
            days=count,
        )


def quality(*trials: Trial) -> Quality:
    """The figures of one trial, or of several pooled."""
    errors_db = np.abs(np.concatenate([trial.errors_db for trial in trials]))
    means_db = errors_db.mean(axis=0).round(3)
    return Quality(
        hours_awake=round(float(np.mean([trial.hours_awake for trial in trials])), 2),
        days=len(trials[0].errors_db),
        day_type_accuracy=round(float(np.mean([trial.right_type for trial in trials])), 3),
        lden_error_db=means_db[LDEN],
        lden_error_p90_db=round(float(np.quantile(errors_db[:, LDEN], 0.9)), 3),
        lnight_error_db=means_db[LNIGHT],
        leq_error_db=means_db[LEQ],
    )


class HeldOut:
    """Cross-validation in runs of consecutive days, since a day is too like its neighbours to be a fair test."""

    def __init__(self, history: History, periods: Periods) -> None:
        self._history, self._periods = history, periods
        part = np.arange(len(history.full)) * FOLDS // len(history.full)
        splits = [(history.full.take(part != fold), history.full.take(part == fold)) for fold in range(FOLDS)]
        self.folds = [Fold(training, test, fit_model(training, periods)) for training, test in splits]
        duration_s = history.curves.duration_s[history.full.index]
        shares = period_shares(duration_s.shape[1], periods)
        self._true_exposure = (to_energy(history.full.levels_db) * duration_s) @ shares
        self._true_db = indicator_levels(self._true_exposure, duration_s @ shares, periods)

    def trial(self, masks: Sequence[Masks]) -> Trial:
        """Estimate each fold's days from its mask's blocks alone."""
        parts, types = [], []
        for fold, mask in zip(self.folds, masks, strict=True):
            run = slice(fold.test.index[0], fold.test.index[-1] + 1)
            curves, tested = only(self._history.curves.take(run), mask), fold.test.index - run.start
            evidence = Evidence(fold.model, curves)
            parts.append(day_levels(fold.model, evidence, curves, self._history.kinds[run], self._periods).take(tested))
            types.append(evidence.day_types().argmax(axis=1)[tested])
        days = DayLevels.joined(parts)
        return Trial(
            24 * float(np.mean(masks)),
            np.concatenate(types) == KIND_TYPES[self._history.full.kinds],
            self._true_db - days.levels_db(self._periods),
            self._true_exposure - days.exposure,
            days,
        )
