"""Hours awake against error and against battery life."""

from dataclasses import dataclass

import numpy as np

from noisenap.reports.axes import Axis, line, number_axis
from noisenap_analysis.energy import energy_use
from noisenap_analysis.plans import Plan, Policy

Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    """A figure for each number of hours, and for the blocks that are chosen."""

    x: Axis
    y: Axis
    path: str
    points: list[Point]
    chosen: Point | None
    limit: float | None


def trade_off(plan: Plan, policy: Policy, error: Point | None, battery: Point | None) -> list[Curve]:
    """A plan keeps only the hours of its alternatives, so their battery life is that of evenly spread blocks."""
    request, blocks_a_day = policy.request, 24 * 60 // plan.block_minutes
    errors = [(one.hours_awake, one.lden_error_db) for one in plan.trade_off]
    lives = []
    for hours, _ in errors:
        blocks = np.linspace(0, blocks_a_day, round(hours / 24 * blocks_a_day), endpoint=False, dtype=int).tolist()
        energy = energy_use(request.power, blocks, plan.block_minutes, request.audit_every_days)
        lives.append((hours, energy.scheduled.battery_days))
    x = number_axis("Hours awake a day", [0, *(point[0] for point in (*errors, error, battery) if point)], False)

    def curve(title: str, points: list[Point], chosen: Point | None, limit: float | None = None) -> Curve:
        y = number_axis(title, [0, limit, *(point[1] for point in (*points, chosen) if point)])
        return Curve(x, y, line(x, y, points), points, chosen, limit)

    return [curve("Lden error, dB", errors, error, policy.lden_limit_db), curve("Battery life, days", lives, battery)]
