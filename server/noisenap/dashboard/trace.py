"""A sensor's levels at the finest step that a screen can show."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from noisenap.reports.axes import Axis, line, number_axis, time_axis
from noisenap.reports.charts import DailyChart, daily_chart
from noisenap.reports.sheets import Figure, Sheet
from noisenap_analysis.indicators import Assessment, level_history
from noisenap_analysis.series.localtime import local_times, wall_blocks

MOST_STEPS = 1600
# Nothing between an hour and a day: a step of several hours would pass an awake block off as all of them.
_STEPS_S = (60, 300, 600, 900, 1800, 3600)
# A run that is a smaller share of the chart's width would hardly show, so it gets dots.
_THINNEST_LINE = 0.003


@dataclass(frozen=True)
class FineChart:
    """`gaps` and `estimates` are placed in UTC seconds, and `readouts` has a text for each step."""

    x: Axis
    y: Axis
    step_s: int
    path: str
    dots: str
    gaps: list[tuple[int, int, str]]
    estimates: list[tuple[int, int, Figure]]
    readouts: list[str]


@dataclass(frozen=True)
class Trace:
    """From `start` to `end`, with one of the two charts."""

    start: int
    end: int
    fine: FineChart | None = None
    daily: DailyChart | None = None


def level_trace(sheet: Sheet, assessment: Assessment, start: int, end: int) -> Trace:
    """A part of the sheet's span, widened to whole steps."""
    fitting = (step for step in _STEPS_S if step % assessment.series.step == 0 and end - start <= MOST_STEPS * step)
    if (step_s := next(fitting, None)) is None:
        midnights = assessment.table.day_edges.tolist()
        return Trace(midnights[0], midnights[-1], daily=daily_chart(sheet.days, "leq", None))
    edges, _ = wall_blocks(assessment.start, assessment.end, assessment.series.zone, step_s)
    first = min(int(np.searchsorted(edges, start, side="right")), len(edges) - 1) - 1
    edges = edges[first : max(int(np.searchsorted(edges, end)), first + 1) + 1]
    return Trace(int(edges[0]), int(edges[-1]), fine=_fine_chart(sheet, assessment, edges, step_s))


def _fine_chart(sheet: Sheet, assessment: Assessment, edges: np.ndarray, step_s: int) -> FineChart:
    history, instants = level_history(assessment, step_s), edges.tolist()
    columns = (values.tolist() for values in (history.starts, history.leq_db, history.lmax_db, history.coverage))
    heard = {at: figures for at, *figures in zip(*columns, strict=True)}
    levels = [heard[at][0] if at in heard else None for at in instants[:-1]]
    estimates = [
        (max(since, instants[0]), min(until, instants[-1]), day.levels["leq"])
        for (since, until), day in zip(pairwise(assessment.table.day_edges.tolist()), sheet.days, strict=True)
        if day.levels["leq"].basis == "estimated" and since < instants[-1] and until > instants[0]
    ]
    x = time_axis(instants[0], instants[-1], history.zone)
    y = number_axis("Leq, dB(A)", [*levels, *(bound for *_, one in estimates for bound in (one.low, one.high))])

    slept = assessment.slept(edges).tolist()
    bases = [
        "measured" if level else "asleep" if asleep else "missing" for level, asleep in zip(levels, slept, strict=True)
    ]
    gaps, dots = [], []
    for basis, group in groupby(range(len(levels)), bases.__getitem__):
        run = list(group)
        if basis != "measured":
            gaps.append((instants[run[0]], instants[run[-1] + 1], basis))
        elif len(run) < _THINNEST_LINE * len(levels):
            dots += [(instants[at] + step_s / 2, levels[at]) for at in run]
    corners = [(edge, level) for step, level in zip(pairwise(instants), levels, strict=True) for edge in step]
    readouts = [
        f"{when:%a} {when.day} {when:%b %H:%M}: {_measured(*heard[at]) if at in heard else basis}"
        for at, when, basis in zip(instants[:-1], local_times(edges[:-1], history.zone), bases, strict=True)
    ]
    return FineChart(x, y, step_s, line(x, y, corners), line(x, y, dots, joined=False), gaps, estimates, readouts)


def _measured(leq_db: float, lmax_db: float, coverage: float) -> str:
    part = f" over {coverage:.0%} of the step" if coverage < 0.995 else ""
    return f"{leq_db:.1f} dB(A){part}" + ("" if np.isnan(lmax_db) else f", Lmax {lmax_db:.1f}")
