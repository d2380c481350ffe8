"""The correlation filter: features that relate to the label and not to each other."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.compiled import kernel
from noisenap_analysis.search import Masks
from noisenap_analysis.search.clustering import absolute_correlations
from noisenap_analysis.selectors.neighbours import Ints
from noisenap_analysis.series.decibels import Floats

SELECTING = 0.1
REJECTING = 0.9


class CorrelationFilter:
    """A point for each chosen feature whose relevance reaches `selecting`, and a loss that outweighs all points for
    each whose correlation with another chosen one exceeds `rejecting`.

    Less than a point is taken off so that ties go to fewer features, and then to more relevant ones.
    """

    def __init__(self, features: Floats, labels: NDArray[np.generic], selecting: float, rejecting: float) -> None:
        self.relevance = correlation_ratios(features, labels)
        self._selecting = selecting
        clashes = absolute_correlations(features) > rejecting
        np.fill_diagonal(clashes, False)
        # A feature clashes with few others, so each has a list of them: `_rivals[_starts[i] : _starts[i + 1]]`.
        self._rivals = np.flatnonzero(clashes) % len(clashes)
        self._starts = np.append(0, clashes.sum(axis=1).cumsum())

    def __call__(self, masks: Masks) -> Floats:
        """Each subset's score; higher is better."""
        return _scores(masks, self.relevance, self._rivals, self._starts, self._selecting)


def correlation_ratios(features: Floats, labels: NDArray[np.generic]) -> Floats:
    """The root of the share of each feature's variance that lies between classes: |correlation| for two classes."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    centred = features - features.mean(axis=0)
    between = sum(centred[codes == code].sum(axis=0) ** 2 / count for code, count in enumerate(counts))
    varies = np.ptp(features, axis=0) > 0
    return np.sqrt(np.divide(between, (centred**2).sum(axis=0), out=np.zeros(len(varies)), where=varies))


@kernel
def _scores(masks: Masks, relevance: Floats, rivals: Ints, starts: Ints, selecting: float) -> Floats:
    alpha = len(relevance) + 1
    scores = np.zeros(len(masks))
    for subset in range(len(masks)):
        chosen = np.flatnonzero(masks[subset])
        points, total_relevance = 0, 0.0
        for feature in chosen:
            total_relevance += relevance[feature]
            points += relevance[feature] >= selecting
            for place in range(starts[feature], starts[feature + 1]):
                if masks[subset, rivals[place]]:
                    points -= alpha
                    break
        scores[subset] = points - (len(chosen) - total_relevance / len(chosen)) / alpha
    return scores
