"""How long each level lasted, from the gaps between stamps."""

from math import gcd

import numpy as np

from noisenap_analysis.files.options import MAX_STEP_S
from noisenap_analysis.series.decibels import Floats

_USUAL_STEPS = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600])
_CHANGED_AFTER_ROWS = 30


def find_step(gaps: Floats, expected: int | None) -> int:
    """The step behind these gaps, which are in seconds and above zero. 0 means less than a second."""
    if len(gaps) == 0:
        return expected or MAX_STEP_S
    whole = np.rint(gaps).astype(np.int64)
    counts = np.bincount(np.minimum(whole, 2 * MAX_STEP_S))
    commonest = int(counts.argmax())
    if commonest <= MAX_STEP_S and counts[commonest] >= 0.9 * len(gaps) and (len(gaps) > 10 or not expected):
        return commonest if np.median(gaps[:1000]) > 0.75 else 0
    # A sleeping sensor's file may have no two blocks in a row, but its gaps are all multiples of the step.
    divisor = int(np.gcd.reduce(whole))
    if divisor >= 60 or (divisor > 1 and counts[divisor] * 4 >= counts[commonest]):
        return gcd(divisor, expected or (divisor if divisor <= MAX_STEP_S and counts[divisor] else MAX_STEP_S))
    # What remains is a logger whose stamps wander.
    short = gaps[gaps <= 1.1 * MAX_STEP_S]
    if len(short) == 0:
        return expected or MAX_STEP_S
    typical = float(np.mean(short[short <= 1.5 * np.quantile(short, 0.4)]))
    usual = int(_USUAL_STEPS[np.abs(np.log(_USUAL_STEPS / typical)).argmin()])
    return usual if abs(usual - typical) <= 0.1 * usual else min(int(typical + 0.25), MAX_STEP_S)


def first_change(gaps: Floats, step: int) -> int | None:
    """Where a long run of gaps starts that shows a logger set to another step."""
    odd = np.flatnonzero((np.abs(gaps - step) > 0.25 * step) & (gaps <= MAX_STEP_S))
    run = _CHANGED_AFTER_ROWS
    if len(odd) <= run:
        return None
    spans = np.lib.stride_tricks.sliding_window_view(gaps[odd], run + 1)
    for place in np.flatnonzero(odd[run:] - odd[:-run] == run)[::run][:1000]:
        if np.ptp(spans[place]) <= 0.1 * spans[place][0]:
            return int(odd[place])
    return None


def phase_of(instants: Floats, step: int) -> int:
    """The seconds past a multiple of the step at which most of the stamps fall."""
    sample = instants[:: max(1, len(instants) // 5000)]
    return int(np.bincount(np.rint(sample).astype(np.int64) % step).argmax())
