"""Cross-validated accuracy of k nearest neighbours, compiled to score a generation at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.compiled import kernel
from noisenap_analysis.search import Masks
from noisenap_analysis.series.decibels import Floats

Ints = NDArray[np.int64]
Fold = tuple[Ints, Ints]

NEIGHBOURS = 5
_GROUP = 8


class NeighbourAccuracy:
    """Euclidean distance and equal votes. The earlier of equally near rows counts, and the first of tied classes."""

    def __init__(
        self, features: Floats, labels: NDArray[np.generic], folds: Sequence[Fold], k: int = NEIGHBOURS
    ) -> None:
        self._features = np.ascontiguousarray(features.T, dtype=np.float64)
        self._codes = np.unique(labels, return_inverse=True)[1]
        self._folds, self._k = folds, k

    def __call__(self, masks: Masks) -> Floats:
        """Each subset's mean accuracy over the folds."""
        return np.mean(
            [_accuracies(masks, self._features, self._codes, *fold, self._k) for fold in self._folds], axis=0
        )


@kernel
def _accuracies(masks: Masks, features: Floats, codes: Ints, train: Ints, test: Ints, k: int) -> Floats:
    accuracies = np.zeros(len(masks))
    n_groups = (len(train) + _GROUP - 1) // _GROUP
    distances, least = np.empty(_GROUP * n_groups), np.empty(n_groups)
    grouped = distances.reshape(_GROUP, n_groups)
    nearest, radii, votes = np.zeros(k, np.int64), np.empty(k), np.zeros(codes.max() + 1, np.int64)
    for subset in range(len(masks)):
        chosen = np.flatnonzero(masks[subset])
        # Zero features pad to a multiple of four, and rows at infinity fill the last group.
        point = np.zeros((len(chosen) + 3) // 4 * 4)
        known = np.zeros((len(point), len(distances)))
        known[0] = np.inf
        for place, feature in enumerate(chosen):
            for row in range(len(train)):
                known[place, row % _GROUP * n_groups + row // _GROUP] = features[feature, train[row]]
        for query in test:
            for place, feature in enumerate(chosen):
                point[place] = features[feature, query]
            _measure(known, point, distances)
            _find_nearest(grouped, least, nearest, radii)
            winner = 0
            for row in nearest:
                code = codes[train[row]]
                votes[code] += 1
                winner = code if votes[code] + (code < winner) > votes[winner] else winner
            for row in nearest:
                votes[codes[train[row]]] = 0
            accuracies[subset] += winner == codes[query]
    return accuracies / len(test)


@kernel
def _measure(known: Floats, point: Floats, distances: Floats) -> None:
    for four in range(len(point) // 4):
        f = 4 * four
        a, b, c, d = point[f], point[f + 1], point[f + 2], point[f + 3]
        for row in range(len(distances)):
            first = (known[f, row] - a) ** 2 + (known[f + 1, row] - b) ** 2
            second = (known[f + 2, row] - c) ** 2 + (known[f + 3, row] - d) ** 2
            distances[row] = (distances[row] if four else 0.0) + first + second


@kernel
def _find_nearest(grouped: Floats, least: Floats, nearest: Ints, radii: Floats) -> None:
    """An insertion sort that skips each group whose least distance, found in vector instructions, is too far."""
    for group in range(len(least)):
        low = grouped[0, group]
        for member in range(1, _GROUP):
            low = min(low, grouped[member, group])
        least[group] = low
    for rank in range(len(radii)):
        radii[rank] = np.inf
    reach = np.inf
    for group in range(len(least)):
        if least[group] < reach:
            for member in range(_GROUP):
                distance = grouped[member, group]
                if distance < reach:
                    rank = len(radii) - 1
                    while rank > 0 and radii[rank - 1] > distance:
                        radii[rank], nearest[rank] = radii[rank - 1], nearest[rank - 1]
                        rank -= 1
                    radii[rank], nearest[rank] = distance, group * _GROUP + member
                    reach = radii[len(radii) - 1]
