import random

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from noisenap_analysis.selectors import SELECTORS, GeneticSelector
from noisenap_analysis.selectors.filter import CorrelationFilter, correlation_ratios
from noisenap_analysis.selectors.neighbours import NeighbourAccuracy

SMALL = {"population": 6, "generations": 2, "random_state": 0}


def checkerboard(rows=200, columns=8):
    """Only columns 1 and 4 matter, and only together."""
    x = np.random.default_rng(0).uniform(-1, 1, (rows, columns))
    return pd.DataFrame(x, columns=list("abcdefghijkl")[:columns]), np.where(x[:, 1] * x[:, 4] > 0, "same", "other")


def blurred(rows=120):
    return make_classification(rows, 10, n_informative=4, n_classes=3, random_state=0)


def random_masks(count, width):
    rng = np.random.default_rng(0)
    return rng.random((count, width)).argsort(axis=1) < rng.integers(1, width + 1, (count, 1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "selector",
    [
        *(selector() for selector in SELECTORS.values()),
        GeneticSelector(objective="filter"),
        GeneticSelector(objective="kmeans"),
        GeneticSelector(DecisionTreeClassifier(), cv=2, population=2, generations=1),
    ],
    ids=repr,
)
def test_passes_scikit_learns_checks(selector):
    check_estimator(selector)


@pytest.mark.parametrize("method", [method for method in SELECTORS if method != "cluster"])
def test_finds_two_columns_that_matter_only_together_inside_a_pipeline(method):
    x, y = checkerboard()
    steps = StandardScaler(), SELECTORS[method](random_state=0), KNeighborsClassifier()
    pipeline = make_pipeline(*steps).set_output(transform="pandas").fit(x[:150], y[:150])
    assert pipeline[:-1].get_feature_names_out().tolist() == ["b", "e"]
    assert pipeline.score(x[150:], y[150:]) > 0.85


@pytest.mark.parametrize("objective", ["estimator", "filter", "kmeans"])
@pytest.mark.parametrize("method", SELECTORS)
def test_every_method_works_with_every_objective(method, objective):
    x, y = np.random.default_rng(0).normal(size=(90, 6)), np.arange(90) % 3
    x[:, 2] += 20 * y
    selector = SELECTORS[method](objective=objective, selecting_threshold=0.5, random_state=0).fit(x, y)
    assert selector.get_support(indices=True).tolist() == [2]


@pytest.mark.parametrize("method", SELECTORS)
def test_the_cap_and_forced_columns_hold(method):
    selector = SELECTORS[method](max_features=3, forced_on=["a", 7], forced_off="b", **SMALL).fit(*checkerboard())
    names = set(selector.get_feature_names_out())
    assert {"a", "h"} <= names and "b" not in names and len(names) <= 3


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [
        (KNeighborsClassifier(3), None),
        (KNeighborsClassifier(p=1), None),
        (KNeighborsClassifier(weights="distance"), None),
        (KNeighborsClassifier(), "f1_macro"),
        (GaussianNB(), None),
        (LinearRegression(), "neg_mean_absolute_error"),
    ],
)
def test_the_best_score_is_the_subsets_cross_validated_score(estimator, scoring):
    x, y = blurred()
    selector = GeneticSelector(estimator, scoring=scoring, cv=3, population=8, generations=2, random_state=0).fit(x, y)
    expected = cross_val_score(estimator, selector.transform(x), y, scoring=scoring, cv=3).mean()
    assert selector.best_score_ == pytest.approx(expected)
    assert selector.history_[-1] == pytest.approx(expected - 0.01 * selector.support_.mean())
    assert len(selector.history_) == 3


@pytest.mark.parametrize("k", [1, 4, 5])
@pytest.mark.parametrize("cv", [StratifiedKFold(3), ShuffleSplit(2, test_size=0.9, random_state=0)])
def test_compiled_neighbours_equal_scikit_learns(k, cv):
    x, y = blurred(101)
    masks, folds = random_masks(6, 10), list(cv.split(x, y))
    expected = [cross_val_score(KNeighborsClassifier(k), x[:, mask], y, cv=folds).mean() for mask in masks]
    assert NeighbourAccuracy(x, y, folds, k)(masks) == pytest.approx(expected)


def test_of_equally_near_rows_the_earlier_count():
    rng = np.random.default_rng(0)
    x, y, masks = rng.integers(0, 3, (150, 6)).astype(float), rng.integers(0, 3, 150), random_masks(10, 6)
    expected = []
    for mask in masks:
        nearest = ((x[100:, None] - x[:100])[..., mask] ** 2).sum(axis=2).argsort(kind="stable")[:, :5]
        expected.append(np.mean([np.bincount(votes).argmax() for votes in y[nearest]] == y[100:]))
    assert NeighbourAccuracy(x, y, [(np.arange(100), np.arange(100, 150))])(masks) == pytest.approx(expected)


def test_the_compiled_filter_equals_its_formula():
    x, y = make_classification(100, 10, n_informative=3, n_redundant=4, random_state=0)
    likeness, relevance = np.abs(np.corrcoef(x.T)) - np.eye(10), np.abs(np.corrcoef(x.T, y)[-1, :-1])
    masks, alpha = random_masks(200, 10), 11
    formula = [
        sum(
            alpha * (not mask[i] or likeness[i, mask].max() <= 0.6) + (mask[i] and relevance[i] >= 0.2)
            for i in range(10)
        )
        for mask in masks
    ]
    assert (np.ceil(CorrelationFilter(x, y, 0.2, 0.6)(masks)) + 10 * alpha).tolist() == formula


def test_relevance_to_several_classes_is_the_correlation_ratio():
    x, y = blurred()
    between = 2 * stats.f_oneway(*(x[y == code] for code in range(3))).statistic
    assert correlation_ratios(x, y) == pytest.approx(np.sqrt(between / (between + len(y) - 3)))


def test_the_filter_keeps_one_of_two_copies_and_with_nothing_relevant_the_most_relevant():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    strong, weak = y + rng.normal(0, 0.4, 300), y + rng.normal(0, 1, 300)
    x = np.column_stack([strong + rng.normal(0, 0.2, 300), strong, rng.normal(size=300), weak, np.full(300, 0.1)])
    for threshold, expected in ((0.3, [1, 3]), (0.99, [1])):
        selector = GeneticSelector(objective="filter", selecting_threshold=threshold, random_state=0).fit(x, y)
        assert selector.get_support(indices=True).tolist() == expected


class CountedNeighbour(ClassifierMixin, BaseEstimator):
    fits = 0

    def fit(self, x, y):
        CountedNeighbour.fits += 1
        self.x_, self.y_ = x, y
        return self

    def predict(self, x):
        return self.y_[((x[:, None] - self.x_) ** 2).sum(axis=2).argmin(axis=1)]


def test_racing_saves_fits_and_chooses_as_full_validation_and_the_compiled_path_do():
    x, y = checkerboard(100, 7)
    compiled, fits = GeneticSelector(KNeighborsClassifier(1), population=16, random_state=0).fit(x, y), {}
    for racing in (False, True):
        CountedNeighbour.fits = 0
        selector = GeneticSelector(CountedNeighbour(), racing=racing, population=16, random_state=0).fit(x, y)
        fits[racing] = CountedNeighbour.fits / selector.n_evaluations_
        assert selector.support_.tolist() == compiled.support_.tolist()
        assert selector.best_score_ == pytest.approx(compiled.best_score_)
    assert fits[False] == 5 and fits[True] < 3.5


@pytest.mark.parametrize("estimator", [None, ExtraTreeClassifier()])
def test_a_seed_repeats_at_any_n_jobs_and_global_generators_stay_as_they_were(estimator):
    def fitted(**options):
        return GeneticSelector(estimator, cv=KFold(3, shuffle=True), population=10, generations=3, **options).fit(x, y)

    x, y = blurred()
    before = random.getstate(), np.random.get_state()[1:3]
    one, two, _ = fitted(random_state=7), fitted(random_state=7, n_jobs=2), fitted(random_state=None)
    np.testing.assert_equal((one.support_, one.history_), (two.support_, two.history_))
    np.testing.assert_equal((random.getstate(), np.random.get_state()[1:3]), before)


def test_grouped_folds_expose_a_column_that_only_names_the_group():
    rng = np.random.default_rng(0)
    groups = np.arange(300) % 30
    x, y = np.column_stack([groups, groups % 2 + rng.normal(0, 0.5, 300)]), groups % 2
    selector = GeneticSelector(max_features=1, random_state=0)
    assert selector.fit(x, y).support_.tolist() == [True, False]
    assert selector.fit(x, y, groups=groups).support_.tolist() == [False, True]


def test_a_generator_of_folds_serves_the_whole_search():
    x, y = blurred()
    selector = GeneticSelector(cv=KFold(4).split(x), **SMALL).fit(x, y)
    assert selector.best_score_ == GeneticSelector(cv=KFold(4), **SMALL).fit(x, y).best_score_
    with pytest.raises(ValueError, match="a generator serves one fit"):
        selector.fit(x, y)


def test_sparse_and_missing_values_reach_an_estimator_that_takes_them():
    x, y = blurred()
    selector = GeneticSelector(DecisionTreeClassifier(), cv=2, **SMALL)
    assert sparse.issparse(selector.fit_transform(sparse.csr_array(x), y))
    x[::5] = np.nan
    assert np.isnan(selector.fit_transform(x, y)).any()
    with pytest.raises(ValueError, match="NaN"):
        GeneticSelector().fit(x, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forced_on": ["z"]}, '"z", which is not a column'),
        ({"forced_on": ["a", "b"], "max_features": 1}, "forced on but the cap is 1"),
        ({"forced_on": [True, False]}, "list column names or indexes"),
        ({"max_features": 0.5}, "max_features"),
        ({"objective": "fast"}, '"fast" is not an objective'),
        ({"selecting_threshold": 2}, "selecting_threshold"),
        ({"scoring": lambda *_: np.nan}, "every subset scored NaN"),
    ],
)
def test_a_bad_parameter_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        GeneticSelector(cv=2, **SMALL, **options).fit(*checkerboard())
