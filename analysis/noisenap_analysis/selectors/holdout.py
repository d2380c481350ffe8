"""Choosing a table's columns on some rows, and measuring the choice on the others."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from noisenap_analysis.errors import InputError
from noisenap_analysis.search import Masks, Space, search
from noisenap_analysis.selectors.columns import Labelled
from noisenap_analysis.selectors.filter import CorrelationFilter, correlation_ratios
from noisenap_analysis.selectors.neighbours import NEIGHBOURS, Ints, NeighbourAccuracy
from noisenap_analysis.series.decibels import Floats

TRAINING_SHARE = 0.7
SIZE_PENALTY = 0.01
FOLDS = 5

# The time to score a subset by nearest neighbours grows with the square of the rows.
MAX_SEARCH_ROWS = 2_000
MAX_ERROR_ROWS = 30_000
# A few thousand evaluations could not even try each column of a much wider table.
MAX_SEARCH_COLUMNS = 200
_FEWEST_SCREENED = 10


class Holdout:
    """One stratified split. Filling, scaling and selection see the training rows only; the classifier is 5-NN."""

    def __init__(self, table: Labelled, seed: int, training_share: float = TRAINING_SHARE) -> None:
        if seed < 0:
            raise InputError(f"the seed is {seed}; use a whole number from 0 up", "seed")
        rng = np.random.default_rng(seed)
        by_class = _thinned(np.lexsort((rng.random(len(table.labels)), table.labels)), MAX_ERROR_ROWS)
        self.training = _thinned(by_class, max(2, round(training_share * len(by_class))))
        self.held_out = np.setdiff1d(by_class, self.training)
        self.features = _standardised(table, self.training)
        self._table, self._seed = table, seed
        # Equally near rows count in the order given, which must therefore not follow the class.
        self._place = rng.permutation(len(table.labels))
        folds = [(self._shuffled(self.training), self.held_out)]
        self._accuracy = NeighbourAccuracy(self.features, table.labels, folds, min(NEIGHBOURS, len(self.training)))

    def error(self, mask: Masks | None = None) -> float:
        """The share of held-out rows that these columns, or all columns, classify wrongly."""
        mask = np.ones(len(self._table.names), dtype=np.bool_) if mask is None else mask
        return float(1 - self._accuracy(mask[None, self._table.owners])[0])

    def by_neighbours(
        self, method: str, max_size: int | None = None, kept: Sequence[int] = (), threads: int = 1
    ) -> Masks:
        """The columns with the best cross-validated accuracy, which are the same on any number of threads."""
        space = Space(len(self._table.names), max_size, kept, np.setdiff1d(self._screened_out(), kept).tolist())
        rows = _thinned(self.training, MAX_SEARCH_ROWS)
        fold_of = np.arange(len(rows)) % FOLDS
        folds = [(self._shuffled(rows[fold_of != fold]), rows[fold_of == fold]) for fold in range(FOLDS)]
        accuracy = NeighbourAccuracy(self.features, self._table.labels, folds)
        with ThreadPoolExecutor(threads) as pool:

            def shared(masks: Masks) -> Floats:
                return np.concatenate(list(pool.map(accuracy, np.array_split(masks, threads))))

            return self._search(shared, method, space)

    def by_filter(self, method: str, selecting: float, rejecting: float) -> Masks:
        """The columns that the correlation filter scores best."""
        features, labels = self.features[self.training], self._table.labels[self.training]
        return self._search(
            CorrelationFilter(features, labels, selecting, rejecting), method, Space(len(self._table.names))
        )

    def _screened_out(self) -> Ints:
        """Of a wide table, the columns that relate to the class no more than the luckiest of pure noise would.

        Letting many lucky columns through would fool cross-validation, whose test rows helped to screen them.
        """
        relevance, labels = np.zeros(len(self._table.names)), self._table.labels[self.training]
        if len(relevance) <= MAX_SEARCH_COLUMNS:
            return np.arange(0)
        from scipy.special import betaincc

        np.maximum.at(relevance, self._table.owners, correlation_ratios(self.features[self.training], labels))
        classes = len(np.unique(labels))
        p_values = betaincc((classes - 1) / 2, (len(labels) - classes) / 2, np.minimum(relevance**2, 1))
        passed = np.clip((p_values * len(relevance) < 1).sum(), _FEWEST_SCREENED, MAX_SEARCH_COLUMNS)
        return (-relevance).argsort(kind="stable")[passed:]

    def _search(self, score: Callable[[Masks], Floats], method: str, space: Space) -> Masks:
        owners = self._table.owners
        firsts = np.unique(owners, return_index=True)[1]

        def costs(masks: Masks) -> Floats:
            return SIZE_PENALTY * masks.mean(axis=1) - score(masks.take(owners, axis=1))

        features = self.features[np.ix_(self.training, firsts)]
        return search(costs, space, method, self._seed, features=features).mask

    def _shuffled(self, rows: Ints) -> Ints:
        return rows[self._place[rows].argsort()]


def _thinned(rows: Ints, count: int) -> Ints:
    """Evenly spaced, so that rows sorted by class keep their proportions."""
    return rows if len(rows) <= count else rows[((np.arange(count) + 0.5) * len(rows) / count).astype(np.int64)]


def _standardised(table: Labelled, training: Ints) -> Floats:
    """Each column has a variance of one on the training rows, however many features it became."""
    known = table.features[training]
    centred = np.nan_to_num(table.features - np.nansum(known, axis=0) / (~np.isnan(known)).sum(axis=0).clip(1))
    varies = np.fmax.reduce(known) > np.fmin.reduce(known)
    spreads = np.sqrt(np.bincount(table.owners, centred[training].var(axis=0)))[table.owners]
    return np.divide(centred, spreads, out=np.zeros_like(centred), where=varies)
