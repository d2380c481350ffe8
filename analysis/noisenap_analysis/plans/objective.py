"""The `levels` objective: blocks that tell a day's type and let the whole day be reconstructed."""

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation import SiteModel
from noisenap_analysis.estimation.kinds import KIND_SHARES, KIND_TYPES, LONG_WEEKEND_KIND, SATURDAY_KIND
from noisenap_analysis.estimation.periods import indicator_gradients, period_shares
from noisenap_analysis.indicators.periods import Periods
from noisenap_analysis.search import Masks, Space
from noisenap_analysis.series import to_energy
from noisenap_analysis.series.decibels import Floats

# Costs are in shares of days given the wrong type. These are the costs of 1 dB of standard error in each indicator.
ERROR_COSTS = np.array([0.06, 0.0, 0.0, 0.24, 0.66])
WAKE_UP_COST = 0.002
HOUR_COST = 0.0005

_KINDS = LONG_WEEKEND_KIND
_FIRST, _SECOND = np.nonzero(KIND_TYPES[:_KINDS, None] < KIND_TYPES[:_KINDS])
# The working weekdays sound alike, so a free day that is mistaken for one is mistaken for most: each counts a part.
_PAIR_WEIGHTS = np.where(_FIRST < SATURDAY_KIND, 0.4, 1.0) * KIND_SHARES[_SECOND]


class LevelsObjective:
    """The errors that a site's model expects, which carry over to new days better than those of the training days."""

    def __init__(self, model: SiteModel, periods: Periods) -> None:
        curves_db, covariance = np.array(model.curves_db[:_KINDS]), np.array(model.covariance_db2)
        size = len(covariance)
        duration_s = np.full(size, 86_400 / size)
        gradients = indicator_gradients(
            to_energy(curves_db) * duration_s, duration_s @ period_shares(size, periods), periods
        ).mean(axis=0)
        spread = covariance @ gradients
        self._variance = (gradients * spread).sum(axis=0)
        # A second set of blocks, independent and telling nothing, pads smaller subsets to the size of a batch.
        self._covariance = np.eye(2 * size)
        self._covariance[:size, :size] = covariance
        columns = np.hstack([(curves_db - curves_db.mean(axis=0)).T, spread])
        self._columns = np.vstack([columns, np.zeros_like(columns)])

    def __call__(self, masks: Masks) -> Floats:
        order = np.argsort(~masks, axis=1, kind="stable")[:, : masks.sum(axis=1).max()]
        blocks = order + masks.shape[1] * ~np.take_along_axis(masks, order, axis=1)
        columns = self._columns[blocks]
        products = columns.mT @ (np.linalg.inv(self._covariance[blocks[:, :, None], blocks[:, None, :]]) @ columns)
        return self._costs(masks, products)

    def _with_each(self, mask: Masks, added: NDArray[np.int64]) -> tuple[Masks, Floats]:
        """The mask with each of these blocks in turn, and their costs, for one inverse instead of one for each.

        A block adds only what the mask's blocks have not already said about it (the Schur complement).
        """
        awake = np.flatnonzero(mask)
        columns, across = self._columns[awake], self._covariance[np.ix_(awake, added)]
        inverse = np.linalg.inv(self._covariance[np.ix_(awake, awake)])
        weights = inverse @ across
        news = self._columns[added] - weights.T @ columns
        variances = self._covariance[added, added] - (weights * across).sum(axis=0)
        products = columns.T @ inverse @ columns + news[:, :, None] * (news / variances[:, None])[:, None]
        masks = mask | (added[:, None] == np.arange(len(mask)))
        return masks, self._costs(masks, products)

    def _costs(self, masks: Masks, products: NDArray[np.floating]) -> Floats:
        squares = np.diagonal(products, axis1=1, axis2=2)
        errors_db = np.sqrt(np.maximum(self._variance - squares[:, _KINDS:], 0))
        distances = np.sqrt(np.maximum(squares[:, _FIRST] + squares[:, _SECOND] - 2 * products[:, _FIRST, _SECOND], 0))
        # The logistic tail suits days better than the normal one, which would call two types apart too soon.
        confusion = (1 - np.tanh(distances / 3)) @ _PAIR_WEIGHTS
        wake_ups = (masks & ~np.roll(masks, 1, axis=1)).sum(axis=1)
        return confusion + errors_db @ ERROR_COSTS + WAKE_UP_COST * wake_ups + HOUR_COST * 24 * masks.mean(axis=1)

    def polished(self, mask: Masks, space: Space) -> Masks:
        """Move, add or drop one block at a time for as long as that helps."""
        free = np.isin(np.arange(len(mask)), space.free)
        flips = np.vstack([np.zeros(len(mask), dtype=np.bool_), np.eye(len(mask), dtype=np.bool_)])
        while True:
            drops, adds = flips[np.append(True, free & mask)], flips[np.append(True, free & ~mask)]
            moves = (mask ^ drops[:, None] ^ adds).reshape(-1, len(mask))
            moves = moves[moves.any(axis=1) & (moves.sum(axis=1) <= (space.max_size or len(mask)))]
            costs = self(moves)
            if costs.min() > costs[0] - 1e-9:
                return mask
            mask = moves[costs.argmin()]

    def grown(self, mask: Masks, space: Space, size: int) -> Masks:
        """Add the best free block until there are `size`."""
        free = space.free
        while mask.sum() < size:
            moves, costs = self._with_each(mask, free[~mask[free]])
            mask = moves[costs.argmin()]
        return mask
