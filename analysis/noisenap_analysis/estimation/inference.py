"""From the blocks that were measured to the kind of each day and the blocks that were not."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.estimation.drift import drift_shapes, neighbour_drift
from noisenap_analysis.estimation.kinds import KIND_SHARES, KIND_TYPES, KINDS
from noisenap_analysis.estimation.model import SiteModel
from noisenap_analysis.series import DAY_TYPES, DailyCurves
from noisenap_analysis.series.decibels import Floats

TAIL_DEGREES = 5  # of Student's t
CALENDAR_TRUST = 0.8  # on a day with levels, which may then overrule it
ROUNDS = 3
# How many standard deviations of a block count in full: a siren says little about the day, and less about the week.
KIND_CLIP, DRIFT_CLIP, DAY_CLIP = 4.0, 2.0, 1.5
# Where most blocks depart further than this, the whole day has moved with them: a lockdown, a recalibration.
STEP_SDS = 2.5
# The share of a block's variance that its parts do not have in common.
PART_VARIANCE = 0.5


@dataclass(frozen=True, eq=False)
class _Group:
    """Days with the same number of measured blocks, which lets their algebra run as one batch."""

    days: NDArray[np.intp]
    blocks: NDArray[np.intp]
    departures_db: Floats  # days x kinds x blocks
    scatter_db: Floats
    precision: Floats
    shapes: Floats
    weighted_shapes: Floats  # U'P
    information: Floats  # U'PU


@dataclass(frozen=True, eq=False)
class _Belief:
    kinds: Floats  # probabilities, days x kinds
    drift: Floats
    drift_precision: Floats
    surprise: Floats  # the day's scatter as a multiple of the usual variance


@dataclass(frozen=True, eq=False)
class Expectation:
    """Days x blocks of likeliest levels. `variance` gives what stays unknown of weighted sums of a day's blocks, from
    weights of days x blocks x sums.
    """

    curves_db: Floats
    surprise: Floats
    variance: Callable[[Floats], Floats]


class Evidence:
    """Consecutive days' measured blocks, set against a site's model."""

    def __init__(self, model: SiteModel, curves: DailyCurves) -> None:
        self._usual_db = np.array(model.curves_db)
        self._covariance = np.array(model.covariance_db2)
        self._scatter_db = np.sqrt(np.diag(self._covariance))
        self._shapes = drift_shapes(self._scatter_db)
        self._days = len(curves)
        counts = (curves.measured_s > 0).sum(axis=1)
        self._heard = counts > 0
        self._groups = [
            self._group(curves, np.flatnonzero(counts == count)) for count in np.unique(counts[self._heard])
        ]

    def day_types(self) -> Floats:
        """The probability that each day sounded like each of DAY_TYPES. It never looks at a date."""
        belief = self._believe(np.tile(KIND_SHARES, (self._days, 1)))
        return belief.kinds @ np.eye(len(DAY_TYPES))[KIND_TYPES]

    def expect(self, kinds: NDArray[np.int64]) -> Expectation:
        """The likeliest level of every block, given the calendar's kinds and all that was measured."""
        trust = np.where(self._heard, CALENDAR_TRUST, 1)[:, None]
        belief = self._believe(trust * np.eye(len(KINDS))[kinds] + (1 - trust) * KIND_SHARES)
        drift, drift_precision = belief.drift.copy(), belief.drift_precision.copy()
        scatter_db = np.zeros((self._days, len(self._covariance)))
        steps_db = np.zeros((self._days, 1))
        for group in self._groups:
            residuals, limit = _residuals(group, drift), DAY_CLIP * group.scatter_db
            agreed = np.median(residuals, axis=2, keepdims=True) * (group.blocks.shape[1] > 2)
            ordinary = _clip(agreed, STEP_SDS * np.median(group.scatter_db, axis=2, keepdims=True))
            steps_db[group.days] = (belief.kinds[group.days, None] @ (agreed - ordinary))[:, 0]
            softened = ordinary + limit * np.arcsinh((residuals - agreed) / limit)
            residual = (belief.kinds[group.days, None] @ softened).mT
            drift_precision[group.days] += group.information
            step = np.linalg.solve(drift_precision[group.days], group.weighted_shapes @ residual)
            drift[group.days] += step[..., 0]
            scatter_db[group.days[:, None], group.blocks] = (group.precision @ (residual - group.shapes @ step))[..., 0]
        usual_db = belief.kinds @ self._usual_db
        curves_db = usual_db + drift @ self._shapes.T + steps_db + scatter_db @ self._covariance
        return Expectation(curves_db, belief.surprise, partial(self._variance, drift_precision))

    def _variance(self, drift_precision: Floats, gradients: Floats) -> Floats:
        spread = self._covariance @ gradients
        variance = (gradients * spread).sum(axis=1)
        through_drift = self._shapes.T @ gradients
        for group in self._groups:
            measured = spread[group.days[:, None], group.blocks]
            variance[group.days] -= (measured * (group.precision @ measured)).sum(axis=1)
            through_drift[group.days] -= group.weighted_shapes @ measured
        return np.maximum(variance + (through_drift * np.linalg.solve(drift_precision, through_drift)).sum(axis=1), 0)

    def _group(self, curves: DailyCurves, days: NDArray[np.intp]) -> _Group:
        blocks = np.nonzero(curves.measured_s[days] > 0)[1].reshape(len(days), -1)
        cells = (days[:, None], blocks)
        part_noise = PART_VARIANCE * (curves.duration_s[cells] / curves.measured_s[cells] - 1)
        # Most days repeat the first one's blocks, and then share its inverse.
        own = ((blocks != blocks[0]) | (part_noise != part_noise[0])).any(axis=1)
        source = np.cumsum(own) * own
        own[0] = True
        covariance = self._covariance[blocks[own, :, None], blocks[own, None, :]]
        noisy = covariance * (1 + part_noise[own, None] * np.eye(blocks.shape[1]))
        precision = np.linalg.inv(noisy).astype(np.float64)[source]
        shapes = self._shapes[blocks]
        weighted = shapes.mT @ precision
        departures_db = curves.leq_db[cells][:, None] - self._usual_db.T[blocks].mT
        scatter_db = self._scatter_db[blocks][:, None]
        return _Group(days, blocks, departures_db, scatter_db, precision, shapes, weighted, weighted @ shapes)

    def _believe(self, prior: Floats) -> _Belief:
        """Kinds and drift explain the same levels, so each is found in turn given the other."""
        size = self._shapes.shape[1]
        information, evidence = np.zeros((self._days, size, size)), np.zeros((self._days, size))
        kinds, surprise = prior.copy(), np.ones(self._days)

        def testify(group: _Group, weight: Floats, departure_db: Floats) -> None:
            information[group.days] = weight[:, None, None] * group.information
            evidence[group.days] = weight[:, None] * (group.weighted_shapes @ departure_db[..., None])[..., 0]

        # Each day is first judged alone. Starting from the average kind would take a term break for a drift.
        for group in self._groups:
            pull = group.departures_db @ group.weighted_shapes.mT
            by_drift = (pull * np.linalg.solve(group.information + np.eye(size), pull.mT).mT).sum(axis=2)
            chances, _ = _weigh(group, prior, _squares(group, group.departures_db) - by_drift)
            testify(group, np.ones(len(group.days)), (chances[:, None] @ group.departures_db)[:, 0])
        drift, precision = neighbour_drift(information, evidence)
        for rounds_left in reversed(range(ROUNDS)):
            for group in self._groups:
                residuals = _residuals(group, drift)
                squares = _squares(group, _clip(residuals, KIND_CLIP * group.scatter_db))
                kinds[group.days], weights = _weigh(group, prior, squares)
                weight = weights.sum(axis=1)
                surprise[group.days] = 1 / weight
                if rounds_left:
                    tempered = group.departures_db - residuals + _clip(residuals, DRIFT_CLIP * group.scatter_db)
                    testify(group, weight, (weights[:, None] @ tempered)[:, 0] / weight[:, None])
            if rounds_left:
                drift, precision = neighbour_drift(information, evidence)
        return _Belief(kinds, drift, precision, surprise)


def _residuals(group: _Group, drift: Floats) -> Floats:
    return group.departures_db - (group.shapes @ drift[group.days, :, None]).mT


def _squares(group: _Group, residuals: Floats) -> Floats:
    return ((residuals @ group.precision) * residuals).sum(axis=2)


def _weigh(group: _Group, prior: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Each kind's probability under Student's t, and the weight that the day then has as evidence."""
    degrees = TAIL_DEGREES + group.blocks.shape[1]
    spreads = (TAIL_DEGREES + squares) / degrees
    odds = prior[group.days] * (spreads / spreads.min(axis=1, keepdims=True)) ** (-degrees / 2)
    chances = odds / odds.sum(axis=1, keepdims=True)
    return chances, chances / spreads


def _clip(values: Floats, limit: Floats) -> Floats:
    return np.minimum(np.maximum(values, -limit), limit)
