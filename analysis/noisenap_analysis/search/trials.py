"""What every method shares: legal subsets, a score that is asked once for each, and the best so far."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.search.space import Masks, Space
from noisenap_analysis.series.decibels import Floats

Score = Callable[[Masks], ArrayLike]

_NOVELTY_STEPS = 6
_EVEN_SIZES = 64


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The best subset ever seen. `history` is the best cost after each round; `evaluations` counts distinct subsets."""

    mask: Masks
    cost: float
    history: Floats
    evaluations: int


class Trials:
    """One search's state. Methods see only the free features: a row of `bits` has one entry for each."""

    def __init__(self, score: Score, space: Space, seed: int) -> None:
        if seed < 0:
            raise InputError(f"the seed is {seed}; use a whole number from 0 up", "seed")
        self.rng = np.random.default_rng(seed)
        self.free, self.fewest, self.most = space.free, space.fewest_free, space.most_free
        self.width = len(self.free)
        self._score = score
        self._forced = np.isin(np.arange(space.n_features), list(space.forced_on))
        self._costs: dict[bytes, float] = {}
        self._best = (np.inf, self.width + 1, b"")
        self._history: list[float] = []

    def costs(self, bits: Masks) -> Floats:
        """One round: the cost of each legal row. A cost of NaN counts as the worst."""
        keys = _keys(bits)
        unseen = {key: row for row, key in enumerate(keys) if key not in self._costs}
        if unseen:
            fresh = bits[list(unseen.values())]
            costs = np.fmin(np.asarray(self._score(self._masks(fresh)), dtype=np.float64), np.inf).tolist()
            self._costs.update(zip(unseen, costs, strict=True))
            self._best = min(self._best, *zip(costs, fresh.sum(axis=1).tolist(), unseen, strict=True))
        self._history.append(self._best[0])
        return np.array([self._costs[key] for key in keys])

    def rounds(self, count: int) -> Iterator[int]:
        """Counts rounds, and stops after one that found no new subset: a small space has then run dry."""
        for number in range(count):
            known = len(self._costs)
            yield number
            if len(self._costs) == known:
                return

    def result(self) -> SearchResult:
        """The cheapest subset so far, over all the features; of equals, the smallest."""
        cost, _, key = self._best
        mask = self._masks(np.frombuffer(key, dtype=np.bool_)[None])[0]
        return SearchResult(mask, cost, np.array(self._history), len(self._costs))

    def random(self, rows: int) -> Masks:
        """Random rows, spread over the legal sizes."""
        sizes = self.rng.integers(self.fewest, self.most + 1, rows)
        if self.most > _EVEN_SIZES:
            # Steps of one feature would never shrink a subset of thousands, so every order of size gets a start.
            sizes = np.rint(self.most ** (sizes / self.most)).astype(np.int64)
        return _highest(self.rng.random((rows, self.width)), sizes)

    def legal(self, bits: Masks, preference: Floats | None = None) -> Masks:
        """The rows cut or filled to a legal size, at random or by each feature's preference."""
        sizes = bits.sum(axis=1)
        wrong = np.flatnonzero((sizes < self.fewest) | (sizes > self.most))
        if not len(wrong):
            return bits
        ranking = bits[wrong] + self.rng.random((len(wrong), self.width)) if preference is None else preference[wrong]
        bits = bits.copy()
        bits[wrong] = _highest(ranking, np.clip(sizes[wrong], self.fewest, self.most))
        return bits

    def stepped(self, bits: Masks) -> Masks:
        """A legal neighbour of each legal row: one feature added, dropped or exchanged."""
        rows, sizes = np.arange(len(bits)), bits.sum(axis=1)
        ranking = bits + self.rng.random(bits.shape)
        leaving, joining = ranking.argmax(axis=1), ranking.argmin(axis=1)
        move, slide = self.rng.random((2, len(bits)))
        drop = (move < 0.25) & (sizes > self.fewest) | (sizes == self.width) & (sizes > self.fewest)
        add = ~drop & ((move > 0.75) | (sizes == 0)) & (sizes < self.most)
        # Adjacent features are often alike (blocks of a day, bands of a spectrum), so some exchanges only slide.
        beside = (leaving + np.where(slide < 0.15, -1, 1)) % self.width
        joining = np.where((slide < 0.3) & ~bits[rows, beside], beside, joining)
        bits = bits.copy()
        bits[rows[~add], leaving[~add]] = False
        bits[rows[~drop], joining[~drop]] = True
        return bits

    def novel(self, bits: Masks) -> Masks:
        """The legal rows, with those already scored or repeated stepped aside, so that no evaluation is wasted."""
        bits, stale, taken = bits.copy(), list(range(len(bits))), set()
        for _ in range(_NOVELTY_STEPS):
            repeated = []
            for row, key in zip(stale, _keys(bits[stale]), strict=True):
                if key in self._costs or key in taken:
                    repeated.append(row)
                taken.add(key)
            if not (stale := repeated):
                break
            bits[stale] = self.stepped(bits[stale])
        return bits

    def _masks(self, bits: Masks) -> Masks:
        if self.width == len(self._forced):
            return bits.copy()
        masks = np.tile(self._forced, (len(bits), 1))
        masks[:, self.free] = bits
        return masks


def ranked(bits: Masks, costs: Floats) -> NDArray[np.int64]:
    """Row numbers from best to worst; of equal costs, the smaller subset is better."""
    return np.lexsort((bits.sum(axis=1), costs))


def _keys(bits: Masks) -> list[bytes]:
    data, width = bits.tobytes(), bits.shape[1]
    return [data[row * width : (row + 1) * width] for row in range(len(bits))]


def _highest(ranking: Floats, sizes: NDArray[np.int64]) -> Masks:
    return (-ranking).argsort(axis=1, kind="stable").argsort(axis=1) < sizes[:, None]
