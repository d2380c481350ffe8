"""Scoring subsets with a scikit-learn estimator under cross-validation."""

from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Any, cast

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.neighbors import KNeighborsClassifier

from noisenap_analysis.errors import InputError
from noisenap_analysis.selectors.neighbours import NEIGHBOURS, Fold, NeighbourAccuracy
from noisenap_analysis.selectors.racing import FoldScores


def resolved_folds(cv: Any, x: Any, y: Any, groups: Any, stratify: bool, seed: int) -> list[Fold]:
    """The folds as a list, made once, so that every subset meets the same ones and a generator cannot run dry."""
    if isinstance(cv, Integral) and groups is not None:
        cv = (StratifiedGroupKFold if stratify else GroupKFold)(int(cv))
    elif isinstance(cv, Integral) and stratify:
        cv = min(int(cv), max(2, int(np.unique(y, return_counts=True)[1].max())))
    splitter: Any = copy(check_cv(cast(Any, cv), y, classifier=stratify))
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
) -> NeighbourAccuracy | FoldScores:
    """What scores subsets on the folds: compiled for plain nearest neighbours, which None stands for."""
    fewest_rows = min(len(train) for train, _ in folds)
    estimator = KNeighborsClassifier(min(NEIGHBOURS, fewest_rows)) if estimator is None else clone(estimator)
    by_accuracy = is_classifier(estimator) and scoring in (None, "accuracy")
    if by_accuracy and _is_plain_neighbours(estimator, fewest_rows) and isinstance(x, np.ndarray):
        return NeighbourAccuracy(x, y, folds, estimator.n_neighbors)
    # An unseeded estimator would draw from numpy's global generator, and differently in each worker.
    unseeded = [name for name, value in estimator.get_params().items() if "random_state" in name and value is None]
    estimator.set_params(**dict.fromkeys(unseeded, seed))
    return FoldScores(estimator, _accuracy if by_accuracy else check_scoring(estimator, scoring), x, y, folds)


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
