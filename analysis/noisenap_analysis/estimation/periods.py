"""Between blocks, the three periods of a day and the five indicators."""

from functools import lru_cache

import numpy as np

from noisenap_analysis.estimation.model import DAY_MINUTES
from noisenap_analysis.indicators.periods import PENALTIES_DB, Periods
from noisenap_analysis.series import to_db, to_energy
from noisenap_analysis.series.decibels import Floats


@lru_cache(maxsize=64)
def period_shares(n_blocks: int, periods: Periods) -> Floats:
    """Blocks x periods: how much of each block lies in day, evening and night."""
    return np.eye(3)[periods.of(np.arange(DAY_MINUTES) * 60)].reshape(n_blocks, -1, 3).mean(axis=1)


def indicator_weights(duration_s: Floats, periods: Periods) -> Floats:
    """... x periods x INDICATORS: what turns each period's exposure (energy x seconds) into each indicator's energy."""
    each = np.eye(3) / np.maximum(duration_s, 1)[..., None]
    leq = np.broadcast_to(1 / np.maximum(duration_s.sum(axis=-1), 1)[..., None, None], (*duration_s.shape, 1))
    lden = each @ (to_energy(PENALTIES_DB) * periods.hours / 24)[:, None]
    return np.concatenate([leq, each, lden], axis=-1)


def indicator_levels(exposure: Floats, duration_s: Floats, periods: Periods) -> Floats:
    """... x INDICATORS, from each period's exposure and length."""
    return to_db((exposure[..., None] * indicator_weights(duration_s, periods)).sum(axis=-2))


def indicator_gradients(block_exposure: Floats, duration_s: Floats, periods: Periods) -> Floats:
    """Days x blocks x INDICATORS: the dB that an indicator moves when one block moves by 1 dB."""
    shares = period_shares(block_exposure.shape[-1], periods)
    parts = block_exposure[..., None] * (shares @ indicator_weights(duration_s, periods))
    return parts / parts.sum(axis=-2, keepdims=True)
