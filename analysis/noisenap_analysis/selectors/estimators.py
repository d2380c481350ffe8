"""The six searches as scikit-learn feature selectors."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self, cast

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from noisenap_analysis.errors import InputError
from noisenap_analysis.search import Masks, Space, search
from noisenap_analysis.search.kmeans import KMeansAccuracy
from noisenap_analysis.selectors.filter import REJECTING, SELECTING, CorrelationFilter
from noisenap_analysis.selectors.holdout import FOLDS, SIZE_PENALTY
from noisenap_analysis.selectors.racing import FoldScores, Race
from noisenap_analysis.selectors.validation import cross_validated, resolved_folds
from noisenap_analysis.series.decibels import Floats

OBJECTIVES = ("estimator", "filter", "kmeans")


class SubsetSelector(SelectorMixin, BaseEstimator):
    """Keeps the subset with the best fitness: its score, less `size_penalty` times its share of the features.

    docs/selectors.md describes the parameters. After `fit`, `support_` is the subset's mask, `best_score_` its score,
    `history_` the best fitness after each generation and `n_evaluations_` the number of subsets scored.
    """

    method: ClassVar[str]

    def __init__(
        self,
        estimator: Any = None,
        *,
        objective: str = "estimator",
        scoring: Any = None,
        cv: Any = FOLDS,
        racing: bool = True,
        max_features: int | None = None,
        forced_on: Sequence[int | str] = (),
        forced_off: Sequence[int | str] = (),
        size_penalty: float = SIZE_PENALTY,
        selecting_threshold: float = SELECTING,
        rejecting_threshold: float = REJECTING,
        population: int = 50,
        generations: int = 50,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.objective = objective
        self.scoring = scoring
        self.cv = cv
        self.racing = racing
        self.max_features = max_features
        self.forced_on = forced_on
        self.forced_off = forced_off
        self.size_penalty = size_penalty
        self.selecting_threshold = selecting_threshold
        self.rejecting_threshold = rejecting_threshold
        self.population = population
        self.generations = generations
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search. Rows with the same `groups` value stay in one fold."""
        self._check_parameters()
        accepts = self.__sklearn_tags__().input_tags
        validated: Any = validate_data(
            self,
            X,
            y,
            accept_sparse="csr" if accepts.sparse else False,
            ensure_all_finite="allow-nan" if accepts.allow_nan else True,
            ensure_min_samples=2,
            dtype=[np.float64, np.float32],
        )
        x, y = validated
        space = Space(x.shape[1], self.max_features, self._indexes("forced_on"), self._indexes("forced_off"))
        seed = self._seed()
        objective = self._objective(x, y, groups, seed)
        penalty, workers = self.size_penalty / space.n_features, effective_n_jobs(cast(int, self.n_jobs))
        scorer = Race(objective, self.racing) if isinstance(objective, FoldScores) else objective

        # Compiled objectives release the interpreter's lock, so threads suit them.
        with Parallel(workers, prefer="processes" if isinstance(scorer, Race) else "threads") as parallel:

            def shared(function: Callable[..., Floats], *arrays: Any) -> Floats:
                shares = (np.array_split(array, min(workers, len(array))) for array in arrays)
                parts: Any = parallel(map(delayed(function), *shares))
                return np.concatenate(parts)

            def costs(masks: Masks) -> Floats:
                penalties = penalty * masks.sum(axis=1)
                if isinstance(scorer, Race):
                    return penalties - scorer.scores(masks, penalties, shared)
                return penalties - shared(scorer, masks)

            result = search(costs, space, self.method, seed, self.population, self.generations, x)
        if result.cost == np.inf:
            raise InputError("every subset scored NaN; check that scoring suits each fold's test rows", "scoring")
        self.support_ = result.mask
        self.best_score_ = float(penalty * result.mask.sum() - result.cost)
        self.history_ = -result.history
        self.n_evaluations_ = result.evaluations
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self.objective == "estimator" and self.estimator is not None:
            accepts = get_tags(self.estimator).input_tags
            tags.input_tags.allow_nan = accepts.allow_nan
            tags.input_tags.sparse = accepts.sparse and self.method != "cluster"
        if tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Any:
        check_is_fitted(self)
        return self.support_

    def _check_parameters(self) -> None:
        if self.objective not in OBJECTIVES:
            raise InputError(f'"{self.objective}" is not an objective; use {", ".join(OBJECTIVES)}', "objective")
        for name in ("selecting_threshold", "rejecting_threshold"):
            check_scalar(getattr(self, name), name, Real, min_val=0, max_val=1)
        check_scalar(self.size_penalty, "size_penalty", Real, min_val=0)
        check_scalar(self.population, "population", Integral)
        check_scalar(self.generations, "generations", Integral)
        if self.max_features is not None:
            check_scalar(self.max_features, "max_features", Integral, min_val=1)

    def _objective(self, x: Any, y: Any, groups: Any, seed: int) -> Callable[[Masks], Floats] | FoldScores:
        classifies = self.objective != "estimator" or self.estimator is None or is_classifier(self.estimator)
        if classifies:
            check_classification_targets(y)
        if self.objective == "filter":
            return CorrelationFilter(x, y, self.selecting_threshold, self.rejecting_threshold)
        if self.objective == "kmeans":
            return KMeansAccuracy(x, y, seed).accuracy
        folds = resolved_folds(self.cv, x, y, groups, classifies, seed)
        return cross_validated(self.estimator, self.scoring, x, y, folds, seed)

    def _indexes(self, parameter: str) -> list[int]:
        names: list[str] = list(getattr(self, "feature_names_in_", ()))
        forced = getattr(self, parameter)
        forced = [forced] if isinstance(forced, str | Integral) else list(forced)
        for feature in forced:
            if isinstance(feature, bool | np.bool_) or not isinstance(feature, str | Integral):
                raise InputError(f"{parameter} holds {feature!r}; list column names or indexes", parameter)
            if isinstance(feature, str) and feature not in names:
                raise InputError(f'{parameter} names "{feature}", which is not a column of X', parameter)
        return [names.index(feature) if isinstance(feature, str) else int(feature) for feature in forced]

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        return int(np.random.default_rng(self.random_state).integers(2**31))


class GeneticSelector(SubsetSelector):
    """Feature selection by a genetic algorithm."""

    method = "ga"


class ParticleSwarmSelector(SubsetSelector):
    """Feature selection by a particle swarm."""

    method = "pso"


class BeeColonySelector(SubsetSelector):
    """Feature selection by an artificial bee colony."""

    method = "abc"


class BigBangSelector(SubsetSelector):
    """Feature selection by Big Bang-Big Crunch."""

    method = "bbbc"


class HillClimbingSelector(SubsetSelector):
    """Feature selection by hill climbing with restarts."""

    method = "hill"


class ClusteringSelector(SubsetSelector):
    """Feature selection that keeps one of each cluster of correlated features."""

    method = "cluster"


SELECTORS = {selector.method: selector for selector in SubsetSelector.__subclasses__()}
