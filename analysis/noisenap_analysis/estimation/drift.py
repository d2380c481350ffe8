"""The slow part of a site's level: weather, term time, seasons, a meter's ageing."""

import numpy as np

from noisenap_analysis.estimation.model import block_hours
from noisenap_analysis.series.decibels import Floats

CONTEXT_DAYS = 21

# Prior standard deviations of the drift, in units of the site's own scatter: first of a shift of the whole day, then
# of waves with a period of 24, 12, 8 and 6 hours.
LEVEL_SD = 3.0
WAVE_SD = np.array([0.5, 0.35, 0.2, 0.1])
LEAST_SCATTER_DB = 0.6

_CHUNK_DAYS = 64
_GAPS = np.abs(np.arange(_CHUNK_DAYS)[:, None] + CONTEXT_DAYS - np.arange(_CHUNK_DAYS + 2 * CONTEXT_DAYS))
# One part follows the weeks and one the weather, which lasts a day or two.
_WEIGHTS = (0.5 * np.exp(-_GAPS / 7) + 0.5 * np.exp((1 - _GAPS) / 1.2)) * ((_GAPS > 0) & (_GAPS <= CONTEXT_DAYS))


def drift_shapes(scatter_db: Floats) -> Floats:
    """Blocks x shapes. The drift is a sum of these with standard normal weights."""
    angles = np.outer(block_hours(len(scatter_db)), np.arange(1, len(WAVE_SD) + 1)) * (2 * np.pi / 24)
    typical = max(float(np.median(scatter_db)), LEAST_SCATTER_DB)
    waves = np.hstack([np.cos(angles) * WAVE_SD, np.sin(angles) * WAVE_SD]) * np.sqrt(scatter_db * typical)[:, None]
    return np.hstack([np.full((len(scatter_db), 1), LEVEL_SD * typical), waves])


def neighbour_drift(information: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """The weights of the shapes on consecutive days, and their precision, from the days around each but not itself.

    A day with levels `r` above its usual curve, of precision `P`, brings information `U'PU` and evidence `U'Pr`.
    """
    days, shapes = evidence.shape
    rows = np.zeros((days + 2 * CONTEXT_DAYS + _CHUNK_DAYS, shapes + 1, shapes))
    rows[CONTEXT_DAYS : CONTEXT_DAYS + days, :-1] = information
    rows[CONTEXT_DAYS : CONTEXT_DAYS + days, -1] = evidence
    rows = rows.reshape(len(rows), -1)
    chunks = [_WEIGHTS[: days - day] @ rows[day : day + _WEIGHTS.shape[1]] for day in range(0, days, _CHUNK_DAYS)]
    sums = np.concatenate(chunks).reshape(days, shapes + 1, shapes)
    precision = sums[:, :-1] + np.eye(shapes)
    return np.linalg.solve(precision, sums[:, -1, :, None])[..., 0].astype(np.float64), precision
