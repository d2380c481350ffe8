"""How well K-Means on some features recovers known classes, compiled to score a generation at a time.

Points are stored as features x rows, so that every inner loop runs along the rows in vector instructions.
"""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.compiled import kernel
from noisenap_analysis.errors import InputError
from noisenap_analysis.search.space import Masks
from noisenap_analysis.series.decibels import Floats

Ints = NDArray[np.int64]

MAX_CLASSES = 16  # matching clusters to classes takes 2 ** classes steps
SIZE_WEIGHT = 1e-6
_MAX_ITERATIONS = 300


class KMeansAccuracy:
    """K-Means with one cluster for each class: the best of several k-means++ starts, matched one to one.

    Every subset starts from the same random draws, so its accuracy depends on nothing but the subset and the seed.
    """

    def __init__(self, features: Floats, labels: NDArray[np.generic], seed: int = 0, starts: int = 10) -> None:
        self.classes, self._codes = np.unique(labels, return_inverse=True)
        if len(self.classes) > MAX_CLASSES:
            raise InputError(f"K-Means accuracy takes {MAX_CLASSES} classes at most, not {len(self.classes)}", "target")
        self._mean = features.mean(axis=0)
        self._points = np.ascontiguousarray((features - self._mean).T, dtype=np.float64)
        self._draws = np.random.default_rng(seed).random((starts, len(self.classes)))

    def __call__(self, masks: Masks) -> Floats:
        """The noise paper's fitness, to be minimised."""
        return 1 - self.accuracy(masks) + SIZE_WEIGHT * masks.sum(axis=1)

    def accuracy(self, masks: Masks) -> Floats:
        """Each subset's accuracy on the rows that were clustered."""
        return _hits(self._points, self._codes, masks, self._draws) / len(self._codes)

    def starting_rows(self, mask: Masks) -> Ints:
        """The rows whose values are the first centres, as starts x clusters."""
        return _starting_rows(_packed(self._points, mask), self._draws)

    def predict(self, mask: Masks, features: Floats) -> NDArray[np.generic]:
        """For other rows, the class of the nearest centre."""
        from scipy.optimize import linear_sum_assignment

        points, k = self._points[mask], len(self.classes)
        clusters = _clusters(_packed(self._points, mask), self._draws)
        counts = np.bincount(clusters * k + self._codes, minlength=k * k).reshape(k, k)
        used = np.unique(clusters)
        centres = np.array([points[:, clusters == cluster].mean(axis=1) for cluster in used]) + self._mean[mask]
        nearest = ((features[:, None, mask] - centres) ** 2).sum(axis=2).argmin(axis=1)
        return self.classes[linear_sum_assignment(counts, maximize=True)[1][used[nearest]]]


@kernel
def _hits(points: Floats, codes: Ints, masks: Masks, draws: Floats) -> Ints:
    k, n_rows = draws.shape[1], points.shape[1]
    hits = np.empty(len(masks), np.int64)
    for subset in range(len(masks)):
        clusters = _clusters(_packed(points, masks[subset]), draws)
        counts = np.zeros((k, k), np.int64)
        for row in range(n_rows):
            counts[clusters[row], codes[row]] += 1
        hits[subset] = _best_matching(counts)
    return hits


@kernel
def _best_matching(counts: Ints) -> int:
    """`best[taken]` is the most that the first clusters can gain from the set of classes `taken`."""
    k = len(counts)
    best, size = np.zeros(1 << k, np.int64), np.zeros(1 << k, np.int64)
    for taken in range(1, 1 << k):
        size[taken] = size[taken >> 1] + (taken & 1)
        for code in range(k):
            if taken >> code & 1:
                best[taken] = max(best[taken], best[taken ^ 1 << code] + counts[size[taken] - 1, code])
    return best[-1]


@kernel
def _packed(points: Floats, mask: Masks) -> Floats:
    """The chosen features, with zero ones added up to a multiple of four: loops take four features at a time."""
    chosen = np.flatnonzero(mask)
    packed = np.zeros(((len(chosen) + 3) // 4 * 4, points.shape[1]))
    for place, feature in enumerate(chosen):
        for row in range(points.shape[1]):
            packed[place, row] = points[feature, row]
    return packed


@kernel
def _starting_rows(points: Floats, draws: Floats) -> Ints:
    size, n_rows = points.shape
    rows, nearest, distance = np.empty(draws.shape, np.int64), np.empty(n_rows), np.zeros(n_rows)
    for start in range(len(draws)):
        centre = rows[start, 0] = int(draws[start, 0] * n_rows)
        for cluster in range(1, draws.shape[1]):
            for four in range(size // 4):
                f = 4 * four
                a, b, c, d = points[f, centre], points[f + 1, centre], points[f + 2, centre], points[f + 3, centre]
                for row in range(n_rows):
                    distance[row] += (points[f, row] - a) ** 2 + (points[f + 1, row] - b) ** 2
                    distance[row] += (points[f + 2, row] - c) ** 2 + (points[f + 3, row] - d) ** 2
            total = 0.0
            for row in range(n_rows):
                least = distance[row] if cluster == 1 else min(distance[row], nearest[row])
                nearest[row], distance[row] = least, 0.0
                total += least
            centre, left = 0, draws[start, cluster] * total - nearest[0]
            while left >= 0 and centre < n_rows - 1:
                centre += 1
                left -= nearest[centre]
            rows[start, cluster] = centre
    return rows


@kernel
def _clusters(points: Floats, draws: Floats) -> Ints:
    """Lloyd's algorithm from each start; the partition with the least inertia. An empty cluster keeps its centre."""
    (size, n_rows), k = points.shape, draws.shape[1]
    starts = _starting_rows(points, draws)
    centres, rest = np.empty((k, size)), np.empty(size)
    gain, lead = np.zeros(n_rows), np.zeros(n_rows)
    old, new, best = np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64), np.zeros(n_rows, np.int64)
    most_explained = explained = -1.0
    for start in range(len(starts)):
        for cluster in range(k):
            for f in range(size):
                centres[cluster, f] = points[f, starts[start, cluster]]
        for iteration in range(_MAX_ITERATIONS):
            # How much nearer a centre is than the first one is linear in the point.
            for cluster in range(1, k):
                offset = 0.0
                for four in range(size // 4):
                    f = 4 * four
                    a, b = centres[cluster, f] - centres[0, f], centres[cluster, f + 1] - centres[0, f + 1]
                    c, d = centres[cluster, f + 2] - centres[0, f + 2], centres[cluster, f + 3] - centres[0, f + 3]
                    offset += a * (a / 2 + centres[0, f]) + b * (b / 2 + centres[0, f + 1])
                    offset += c * (c / 2 + centres[0, f + 2]) + d * (d / 2 + centres[0, f + 3])
                    for row in range(n_rows):
                        gain[row] += (
                            a * points[f, row]
                            + b * points[f + 1, row]
                            + c * points[f + 2, row]
                            + d * points[f + 3, row]
                        )
                for row in range(n_rows):
                    ahead, leading = gain[row] - offset, lead[row]
                    new[row] = max(new[row], cluster * (ahead > leading))
                    lead[row], gain[row] = max(ahead, leading), 0.0
            moved = 0
            for row in range(n_rows):
                moved |= old[row] ^ new[row]
                old[row], new[row], lead[row] = new[row], 0, 0.0
            if iteration and not moved:
                break
            # The points are centred, so the first cluster's sum is what the others leave.
            explained, others = 0.0, 0
            for f in range(size):
                rest[f] = 0.0
            for cluster in range(1, k):
                members = 0
                for row in range(n_rows):
                    members += old[row] == cluster
                others += members
                for four in range(size // 4 if members else 0):
                    f = 4 * four
                    a = b = c = d = 0.0
                    for row in range(n_rows):
                        inside = 1.0 if old[row] == cluster else 0.0
                        a, b = a + inside * points[f, row], b + inside * points[f + 1, row]
                        c, d = c + inside * points[f + 2, row], d + inside * points[f + 3, row]
                    share = 1 / members
                    centres[cluster, f], centres[cluster, f + 1] = a * share, b * share
                    centres[cluster, f + 2], centres[cluster, f + 3] = c * share, d * share
                    rest[f], rest[f + 1] = rest[f] - a, rest[f + 1] - b
                    rest[f + 2], rest[f + 3] = rest[f + 2] - c, rest[f + 3] - d
                    explained += (a * a + b * b + c * c + d * d) * share
            for f in range(size if others < n_rows else 0):
                centres[0, f] = rest[f] / (n_rows - others)
                explained += centres[0, f] * rest[f]
        if explained > most_explained:
            most_explained = explained
            for row in range(n_rows):
                best[row] = old[row]
    return best
