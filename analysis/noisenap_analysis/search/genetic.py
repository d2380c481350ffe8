"""Genetic algorithms on DEAP's operators: the default one, and the noise paper's."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np
from deap import tools

from noisenap_analysis.search.space import Masks
from noisenap_analysis.search.trials import Trials, ranked
from noisenap_analysis.series.decibels import Floats

CROSSOVERS = ("1PX", "2PX", "SRH")
MUTATIONS = ("BF", "SI")


@dataclass(frozen=True)
class GaSetting:
    """The noise paper's operators and their probabilities; by default, those of its final study.

    pM is `mutations / N`, both for an individual and for each gene of one that mutates.
    """

    crossover: str = "2PX"
    p_crossover: float = 0.6
    mutation: str = "BF"
    mutations: float = 10.0

    def __str__(self) -> str:
        return f"{self.crossover}, {self.p_crossover:g}, {self.mutation}, {self.mutations:g}/N"


def genetic(trials: Trials, population: int, generations: int) -> None:
    """Parents compete with their children, and a child that has been seen before mutates until it is new."""
    breeder = _Breeder(trials, GaSetting(p_crossover=0.6, mutations=0))
    bits = trials.novel(trials.random(population))
    costs = trials.costs(bits)
    for _ in trials.rounds(generations):
        children = trials.novel(breeder.children(bits, costs))
        bits, costs = np.concatenate([children, bits]), np.concatenate([trials.costs(children), costs])
        survivors = ranked(bits, costs)[:population]
        bits, costs = bits[survivors], costs[survivors]


def paper_genetic(trials: Trials, population: int, generations: int, setting: GaSetting) -> None:
    """A uniform random start, and children that replace their parents."""
    breeder = _Breeder(trials, setting)
    bits = trials.legal(trials.rng.random((population, trials.width)) < 0.5)
    costs = trials.costs(bits)
    for _ in range(generations):
        bits = breeder.children(bits, costs)
        costs = trials.costs(bits)


class _Individual(bytearray):
    __slots__ = ("fitness",)
    fitness: float


class _Breeder:
    """Tournaments of two, crossover and mutation."""

    def __init__(self, trials: Trials, setting: GaSetting) -> None:
        self.trials, self.setting = trials, setting
        self.rng = random.Random(int(trials.rng.integers(2**63)))
        self.p_mutation = min(1.0, setting.mutations / trials.width)
        deap = _drawing_from(self.rng)
        self.select = deap["selTournament"]
        self.mate = {"1PX": deap["cxOnePoint"], "2PX": deap["cxTwoPoint"], "SRH": self._swap_half}[setting.crossover]
        self.mutate = {"BF": deap["mutFlipBit"], "SI": deap["mutShuffleIndexes"]}[setting.mutation]

    def children(self, bits: Masks, costs: Floats) -> Masks:
        """The next generation, made legal."""
        data, width, draw = bits.tobytes(), self.trials.width, self.rng.random
        parents = [_Individual(data[start : start + width]) for start in range(0, len(data), width)]
        for parent, cost in zip(parents, costs.tolist(), strict=True):
            parent.fitness = -cost
        children = list(map(bytearray, self.select(parents, len(parents), tournsize=2)))
        for first, second in zip(children[::2], children[1::2], strict=False):
            if draw() < self.setting.p_crossover:
                self.mate(first, second)
        for child in children:
            if draw() < self.p_mutation:
                self.mutate(child, self.p_mutation)
        return self.trials.legal(np.frombuffer(b"".join(children), dtype=np.bool_).reshape(bits.shape))

    def _swap_half(self, first: bytearray, second: bytearray) -> None:
        for gene in self.rng.sample(range(len(first)), len(first) // 2):
            first[gene], second[gene] = second[gene], first[gene]


def _drawing_from(rng: random.Random) -> dict[str, Callable[..., Sequence[Any]]]:
    """DEAP's operators with `rng` in the place of the `random` module.

    DEAP has no other way to take a generator, and seeding the global one would disturb other threads.
    """
    operators = (
        tools.selRandom,
        tools.selTournament,
        tools.cxOnePoint,
        tools.cxTwoPoint,
        tools.mutFlipBit,
        tools.mutShuffleIndexes,
    )
    bound: dict[str, Any] = {}
    for operator in operators:
        scope = {**operator.__globals__, **bound, "random": rng}
        bound[operator.__name__] = FunctionType(operator.__code__, scope, argdefs=operator.__defaults__)
    return bound
