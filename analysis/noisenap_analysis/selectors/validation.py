"""Scoring subsets with a scikit-learn estimator under cross-validation."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.neighbors import KNeighborsClassifier

from noisenap_analysis.errors import InputError
from noisenap_analysis.search import Masks
from noisenap_analysis.selectors.neighbours import NEIGHBOURS, Fold, NeighbourAccuracy
from noisenap_analysis.series.decibels import Floats


def resolved_folds(cv: Any, x: Any, y: Any, groups: Any, stratify: bool, seed: int) -> list[Fold]:
    """The folds as a list, made once, so that every subset meets the same ones and a generator cannot run dry."""
    if isinstance(cv, int | np.integer) and groups is not None:
        cv = (StratifiedGroupKFold if stratify else GroupKFold)(int(cv))
    elif isinstance(cv, int | np.integer) and stratify:
        cv = min(int(cv), max(2, int(np.unique(y, return_counts=True)[1].max())))
    splitter: Any = copy(check_cv(cv, y, classifier=stratify))
    if getattr(splitter, "random_state", seed) is None:
        splitter.random_state = seed
    rows = np.arange(len(y))
    folds = [(rows[train], rows[test]) for train, test in splitter.split(x, y, groups)]
    if not folds:
        raise InputError("cv gave no folds; a generator serves one fit, so pass a list to fit again", "cv")
    if not all(len(train) and len(test) for train, test in folds):
        raise InputError("cv gave a fold with no training or no test rows; use fewer folds", "cv")
    return folds


def cross_validated(
    estimator: Any, scoring: Any, x: Any, y: Any, folds: Sequence[Fold], seed: int
) -> Callable[[Masks], Floats]:
    """Each subset's mean score over the folds; compiled for plain nearest neighbours, which None stands for."""
    fewest_rows = min(len(train) for train, _ in folds)
    estimator = KNeighborsClassifier(min(NEIGHBOURS, fewest_rows)) if estimator is None else clone(estimator)
    by_accuracy = is_classifier(estimator) and scoring in (None, "accuracy")
    if by_accuracy and _is_plain_neighbours(estimator, fewest_rows) and isinstance(x, np.ndarray):
        return NeighbourAccuracy(x, y, folds, estimator.n_neighbors)
    # An unseeded estimator would draw from numpy's global generator, and differently in each worker.
    unseeded = [name for name, value in estimator.get_params().items() if "random_state" in name and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    return EstimatorScore(estimator, _accuracy if by_accuracy else check_scoring(estimator, scoring), x, y, folds)


@dataclass(frozen=True, eq=False)
class EstimatorScore:
    """`cross_val_score` without its checks of the same arguments for every subset."""

    estimator: Any
    scorer: Any
    x: Any
    y: Any
    folds: Sequence[Fold]

    def __call__(self, masks: Masks) -> Floats:
        """Each subset's mean score over the folds."""
        scores = np.empty((len(masks), len(self.folds)))
        for subset, mask in enumerate(masks):
            x = self.x[:, np.flatnonzero(mask)]
            for fold, (train, test) in enumerate(self.folds):
                with config_context(skip_parameter_validation=subset + fold > 0):
                    model = clone(self.estimator).fit(x[train], self.y[train])
                    scores[subset, fold] = self.scorer(model, x[test], self.y[test])
        return scores.mean(axis=1)


def _accuracy(model: Any, x: Any, y: Any) -> float:
    return float(np.mean(np.ravel(model.predict(x)) == y))


def _is_plain_neighbours(model: Any, rows: int) -> bool:
    return (
        type(model) is KNeighborsClassifier
        and model.n_neighbors in range(1, rows + 1)
        and model.weights in (None, "uniform")
        and not model.metric_params
        and (model.metric == "euclidean" or (model.metric, model.p) == ("minkowski", 2))
    )
