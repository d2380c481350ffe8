import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisenap_analysis.errors import InputError
from noisenap_analysis.search import METHODS, GaSetting, Space, search

SEARCHES = [method for method in METHODS if method != "cluster"]


def rugged(n_features, seed):
    """A cost in which every pair of features interacts."""
    rng = np.random.default_rng(seed)
    alone, pairs = rng.normal(size=n_features), rng.normal(0, 0.5, (n_features, n_features))
    return lambda masks: masks @ alone + (masks @ pairs * masks).sum(axis=1)


def recorded(score):
    seen = []

    def recording(masks):
        seen.append(masks.copy())
        return score(masks)

    return recording, seen


@pytest.mark.parametrize("method", SEARCHES)
def test_reaches_the_enumerated_optimum_for_most_seeds(method):
    every_subset = np.array(list(product((False, True), repeat=16)))[1:]
    reached = 0
    for seed in range(10):
        score = rugged(16, seed)
        result = search(score, Space(16), method, seed)
        assert result.evaluations < len(every_subset) / 25
        reached += result.cost == pytest.approx(score(every_subset).min())
    assert reached >= 9


@pytest.mark.parametrize("cap", [6, None])
@pytest.mark.parametrize("method", SEARCHES)
def test_beats_random_search_on_48_features(method, cap):
    for seed in range(4):
        score, rng = rugged(48, seed), np.random.default_rng(seed)
        result = search(score, Space(48, cap), method, seed)
        shape = (result.evaluations, 48)
        guesses = rng.random(shape).argsort(axis=1) < cap if cap else rng.random(shape) < 0.5
        assert result.cost < score(guesses).min()


def test_the_default_finds_six_hidden_features_of_48():
    hidden = np.isin(np.arange(48), [3, 11, 16, 17, 30, 47])
    for seed in range(5):
        result = search(lambda masks: -(masks & hidden).sum(axis=1), Space(48, 6), seed=seed)
        assert (result.mask == hidden).all()


@given(
    st.lists(st.sampled_from(["free", "free", "on", "off"]), min_size=1, max_size=12).filter(
        lambda r: set(r) != {"off"}
    ),
    st.integers(0, 12),
    st.sampled_from([*METHODS, "paper"]),
    st.integers(2, 7),
)
def test_scores_only_new_legal_subsets_and_returns_the_best(roles, room, method, population):
    on, off = ([index for index, role in enumerate(roles) if role == wanted] for wanted in ("on", "off"))
    cap, score = max(1, len(on) + room), rugged(len(roles), room)
    recording, seen = recorded(score)
    features = np.random.default_rng(0).random((9, len(roles)))
    method, setting = ("ga", GaSetting()) if method == "paper" else (method, None)

    result = search(recording, Space(len(roles), cap, on, off), method, 1, population, 6, features, setting)

    masks = np.concatenate(seen)
    assert all(len(batch) for batch in seen)
    assert len(np.unique(masks, axis=0)) == len(masks) == result.evaluations
    assert masks.any(axis=1).all() and masks.sum(axis=1).max() <= cap
    assert masks[:, on].all() and not masks[:, off].any()
    assert result.cost == result.history[-1] == pytest.approx(score(masks).min())
    assert result.cost == pytest.approx(score(result.mask[None])[0])
    assert (np.diff(result.history) <= 0).all()


@pytest.mark.parametrize("method", SEARCHES)
def test_a_cap_of_300_in_3000_features_holds_from_the_start(method):
    recording, seen = recorded(lambda masks: -masks.sum(axis=1))
    search(recording, Space(3000, 300), method, population=10, generations=4)
    assert np.concatenate(seen).sum(axis=1).max() <= 300


@pytest.mark.parametrize("method", SEARCHES)
def test_ties_go_to_fewer_features_and_nan_is_worst(method):
    result = search(lambda masks: np.where(masks[:, 2], 1.0, np.nan), Space(5), method)
    assert np.flatnonzero(result.mask).tolist() == [2]


def test_threads_repeat_a_seed_and_leave_the_global_generators_alone():
    def run(method):
        return search(rugged(30, 0), Space(30), method, seed=5, generations=8).history.tolist()

    before = random.getstate(), np.random.get_state()[1:3]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(run, SEARCHES * 3))
    assert threaded == [run(method) for method in SEARCHES] * 3
    np.testing.assert_equal((random.getstate(), np.random.get_state()[1:3]), before)


def test_clustering_keeps_the_best_of_each_group_of_alike_features():
    rng = np.random.default_rng(0)
    features = np.repeat(rng.normal(size=(200, 3)), 3, axis=1) * rng.choice([-1, 1], 9) + rng.normal(0, 0.1, (200, 9))
    features[::7, 4] = np.nan
    worth = np.array([1, 9, 8, 2, 1, 1, 1, 1, 3])
    result = search(lambda masks: -(masks @ worth), Space(9, 3), "cluster", features=features)
    assert np.flatnonzero(result.mask).tolist() == [1, 3, 8]


@pytest.mark.parametrize("crossover", ["1PX", "2PX", "SRH"])
def test_the_papers_crossovers_only_recombine(crossover):
    recording, seen = recorded(lambda masks: np.zeros(len(masks)))
    search(recording, Space(200), population=4, generations=20, setting=GaSetting(crossover, 1.0, "BF", 0))
    first, children = seen[0], np.concatenate(seen[1:])
    assert (children[:, None] == first).any(axis=1).all()


@pytest.mark.parametrize(("mutation", "keeps_sizes"), [("SI", True), ("BF", False)])
def test_shuffling_keeps_a_subsets_size_and_flipping_does_not(mutation, keeps_sizes):
    recording, seen = recorded(lambda masks: np.zeros(len(masks)))
    search(recording, Space(48), population=4, generations=60, setting=GaSetting("2PX", 0.0, mutation, 10))
    assert np.isin(np.concatenate(seen[1:]).sum(axis=1), seen[0].sum(axis=1)).all() == keeps_sizes


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Space(4, forced_on=[4]), "no feature 4"),
        (lambda: Space(4, forced_on=[1], forced_off=[1]), "both on and off"),
        (lambda: Space(2, forced_off=[0, 1]), "no feature is left"),
        (lambda: Space(4, 0), "cap of 0"),
        (lambda: Space(4, 1, [0, 1]), "2 features are forced on"),
        (lambda: search(rugged(4, 0), Space(4), "ants"), '"ants" is not a search method'),
        (lambda: search(rugged(4, 0), Space(4), "cluster"), "needs the features"),
        (lambda: search(rugged(4, 0), Space(4), seed=-1), "seed is -1"),
        (lambda: search(rugged(4, 0), Space(4), population=1), "population of 1"),
    ],
)
def test_an_impossible_request_names_its_cause(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_importing_searches_loads_no_heavy_library():
    code = "import sys, noisenap_analysis.search; print({'numba', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
