"""Choosing features by clustering them."""

import numpy as np

from noisenap_analysis.search.trials import Trials, ranked
from noisenap_analysis.series.decibels import Floats


def absolute_correlations(features: Floats) -> Floats:
    """Between every two columns. A missing value counts as its column's mean; a constant column relates to none."""
    present = ~np.isnan(features)
    varies = np.fmax.reduce(features, axis=0) > np.fmin.reduce(features, axis=0)
    centred = np.where(present & varies, features - np.nansum(features, axis=0) / present.sum(axis=0).clip(1), 0.0)
    unit = centred / np.where(varies, np.linalg.norm(centred, axis=0), 1.0)
    return np.minimum(np.abs(unit.T @ unit), 1.0)


def feature_clustering(trials: Trials, features: Floats) -> None:
    """Merge correlated features by average linkage, and try every number of clusters.

    A cluster is represented by the member that scores best alone; of equals, by the most central. Noise is like
    nothing else and so forms clusters of its own: the best clustering is therefore also tried without its weakest.
    """
    from scipy.cluster.hierarchy import linkage

    width = trials.width
    likeness = absolute_correlations(features[:, trials.free])
    alone = trials.costs(np.eye(width, dtype=np.bool_))
    clusters = {feature: np.array([feature]) for feature in range(width)}
    cuts = [np.ones(width, dtype=np.bool_)]
    merges = linkage(1 - likeness[np.triu_indices(width, 1)], "average")[:, :2].astype(int)
    for merged, (first, second) in enumerate(merges.tolist(), width):
        members = clusters[merged] = np.concatenate([clusters.pop(first), clusters.pop(second)])
        tied = members[alone[members] == alone[members].min()]
        cuts.append(cuts[-1].copy())
        cuts[-1][members] = members == tied[likeness[np.ix_(tied, members)].sum(axis=1).argmax()]
    cuts.append(np.zeros(width, dtype=np.bool_))
    legal = np.array(cuts[width - trials.most : width - trials.fewest + 1])
    best = legal[ranked(legal, trials.costs(legal))[0]]
    place = np.lexsort((alone, ~best)).argsort()
    trials.costs(place < np.arange(trials.fewest, best.sum() + 1)[:, None])
