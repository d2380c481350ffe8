from datetime import date

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans

from noisenap_analysis.errors import InputError
from noisenap_analysis.search import METHODS, Space, block_areas, paper_schedule
from noisenap_analysis.search.kmeans import KMeansAccuracy
from noisenap_analysis.series import Series, day_start

TYPES = np.resize([0, 0, 0, 0, 0, 1, 2], 84)


def days_told_apart_by(block):
    areas = np.random.default_rng(0).normal(30, 2, (len(TYPES), 24))
    areas[:, block] = 30 - 2 * TYPES + np.random.default_rng(1).normal(0, 0.1, len(TYPES))
    return areas


def test_a_blocks_area_is_the_trapezoid_of_its_own_readings():
    levels = np.random.default_rng(0).uniform(40, 80, 1440)
    levels[[31, 32, 59]] = levels[60:90] = np.nan
    dates, areas = block_areas(Series(0, 60, "UTC", levels), 30)

    minutes = np.array([30, *range(33, 59)])
    assert dates.tolist() == [date(1970, 1, 1)]
    assert areas[0, 0] == pytest.approx(np.trapezoid(levels[:30]) / 29 * 0.5)
    assert areas[0, 1] == pytest.approx(np.trapezoid(levels[minutes], minutes) / 28 * 0.5)
    assert np.isnan(areas[0]).tolist() == [block == 2 for block in range(48)]


def test_a_single_reading_fills_its_block():
    levels = np.arange(48) + 40.0
    assert block_areas(Series(0, 3600, "UTC", levels), 60)[1] == pytest.approx(levels.reshape(2, 24))


@pytest.mark.parametrize(("day", "hours", "skipped"), [(date(2019, 3, 31), 23, [4, 5]), (date(2019, 10, 27), 25, [])])
def test_a_clock_change_neither_doubles_nor_empties_an_area(day, hours, skipped):
    series = Series(day_start(day, "Europe/Madrid"), 60, "Europe/Madrid", np.resize([59.0, 61.0], hours * 60))
    (areas,) = block_areas(series, 30)[1]
    assert np.flatnonzero(np.isnan(areas)).tolist() == skipped
    assert np.delete(areas, skipped) == pytest.approx(30)


def test_a_stuck_day_has_no_areas():
    assert np.isnan(block_areas(Series(0, 60, "UTC", np.full(1440, 50.0)), 30)[1]).all()


@pytest.mark.parametrize(("rows", "classes"), [(64, 3), (37, 2), (150, 5)])
def test_the_kernel_equals_scikit_learn_from_the_same_starting_centres(rows, classes):
    rng = np.random.default_rng(rows)
    labels = np.arange(rows) % classes
    features = 30 + rng.normal(size=(classes, 48))[labels] * 0.5 + rng.normal(size=(rows, 48))
    others = 30 + rng.normal(size=(20, 48))
    masks = rng.random((12, 48)).argsort(axis=1) < rng.integers(1, 49, (12, 1))
    objective = KMeansAccuracy(features, labels, seed=3, starts=4)

    for mask, accuracy, cost in zip(masks, objective.accuracy(masks), objective(masks), strict=True):
        x = features[:, mask]
        fits = [KMeans(classes, init=x[start], n_init=1, tol=0).fit(x) for start in objective.starting_rows(mask)]
        best = min(fits, key=lambda fit: fit.inertia_)
        counts = np.bincount(best.labels_ * classes + labels, minlength=classes**2).reshape(classes, classes)
        clusters, matched = linear_sum_assignment(counts, maximize=True)
        assert accuracy == counts[clusters, matched].sum() / rows
        assert cost == pytest.approx(1 - accuracy + 1e-6 * mask.sum(), abs=1e-12)
        # Equally good matchings may differ, so compare which rows are put together.
        pairs = set(zip(objective.predict(mask, others), best.predict(others[:, mask]), strict=True))
        assert len(pairs) == len({ours for ours, _ in pairs}) == len({theirs for _, theirs in pairs})


def test_two_clusters_cannot_both_claim_the_commonest_class():
    features, labels = np.repeat([[0.0], [10.0], [20.0]], 4, axis=0), np.array([0] * 8 + [1, 1, 1, 2])
    assert KMeansAccuracy(features, labels).accuracy(np.array([[True]])) == [7 / 12]


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_block_that_tells_the_days_apart(method):
    found = paper_schedule(days_told_apart_by(8), TYPES, Space(24, 3), method, generations=30)
    assert (found.blocks, found.training_accuracy, found.unseen_accuracy) == ([8], 1, 1)
    assert found.all_blocks_unseen_accuracy < 0.8


def test_unseen_and_incomplete_days_take_no_part_in_the_search():
    areas, unseen = days_told_apart_by(8), np.arange(len(TYPES)) >= 56
    changed = areas.copy()
    changed[unseen] = 30
    areas[3, 20] = changed[3] = np.nan
    found, blind = (paper_schedule(days, TYPES, unseen=unseen, generations=40) for days in (areas, changed))
    assert found.search.history.tolist() == blind.search.history.tolist()
    assert blind.unseen_accuracy == pytest.approx(5 / 7)


def test_a_missing_day_type_or_flat_levels_are_refused():
    with pytest.raises(InputError, match='type "saturday"'):
        paper_schedule(days_told_apart_by(8), np.where(TYPES == 1, 0, TYPES))
    with pytest.raises(InputError, match="same levels"):
        paper_schedule(np.full((len(TYPES), 24), 30.0), TYPES)
