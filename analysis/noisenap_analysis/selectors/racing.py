"""Cross-validating any estimator, without finishing the subsets that have clearly lost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from noisenap_analysis.search import Masks
from noisenap_analysis.selectors.neighbours import Fold
from noisenap_analysis.series.decibels import Floats

_STANDARD_ERRORS = 1.5
_FEWEST_TO_JUDGE_NOISE = 8


@dataclass(frozen=True, eq=False)
class FoldScores:
    """`cross_val_score` for many subsets, without its checks of the same arguments each time."""

    estimator: Any
    scorer: Any
    x: Any
    y: Any
    folds: Sequence[Fold]

    def __call__(self, masks: Masks, pace: Floats, slack: Floats) -> Floats:
        """Subsets x folds. A subset that trails its `pace` by more than `slack` is taken to stay as far behind."""
        scores = np.empty(pace.shape)
        for subset, mask in enumerate(masks):
            x = self.x[:, np.flatnonzero(mask)]
            for fold, (train, test) in enumerate(self.folds):
                with config_context(skip_parameter_validation=subset + fold > 0):
                    model: Any = clone(self.estimator)
                    model.fit(x[train], self.y[train])
                    scores[subset, fold] = self.scorer(model, x[test], self.y[test])
                behind = np.mean(pace[subset, : fold + 1] - scores[subset, : fold + 1])
                if behind > slack[fold]:
                    scores[subset, fold + 1 :] = pace[subset, fold + 1 :] - behind
                    break
        return scores


class Race:
    """The leader's fitness in each fold, and how far chance can put a subset behind it.

    Both change only between generations, so results do not depend on how a generation is shared among workers.
    A subset that was stopped stays behind the leader, so the winner has always met every fold.
    """

    def __init__(self, fold_scores: FoldScores, enabled: bool) -> None:
        self._fold_scores, self._enabled, self._best = fold_scores, enabled, -np.inf
        self._leader, self._slack = np.zeros(len(fold_scores.folds)), np.full(len(fold_scores.folds), np.inf)

    def scores(self, masks: Masks, penalties: Floats, shared: Callable[..., Floats]) -> Floats:
        """Each subset's mean score. `shared(function, *arrays)` shares the arrays' rows among workers."""
        pace = self._leader + penalties[:, None]
        scores = shared(partial(self._fold_scores, slack=self._slack), masks, pace)
        self._record(scores - penalties[:, None])
        return scores.mean(axis=1)

    def _record(self, fitness: Floats) -> None:
        finite = fitness[np.isfinite(fitness).all(axis=1)]
        ordered = finite[(-finite.mean(axis=1)).argsort(kind="stable")]
        if len(ordered) and ordered[0].mean() > self._best:
            self._leader, self._best = ordered[0], ordered[0].mean()
        n_folds = len(self._slack)
        if self._enabled and n_folds > 1 and np.isinf(self._slack[0]) and len(ordered) >= _FEWEST_TO_JUDGE_NOISE:
            good = ordered[: len(ordered) // 2]
            paired_variance = 2 * (good - good.mean(axis=0)).var(axis=1, ddof=1).mean()
            self._slack = _STANDARD_ERRORS * np.sqrt(paired_variance * (1 / np.arange(1, n_folds + 1) - 1 / n_folds))
