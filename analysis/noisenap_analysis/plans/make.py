"""From a series to a plan."""

import numpy as np

from noisenap_analysis.energy import LEARNING_DAYS, energy_use
from noisenap_analysis.errors import InputError
from noisenap_analysis.estimation import fit_model
from noisenap_analysis.plans.choice import Chooser
from noisenap_analysis.plans.held_out import FOLDS, HeldOut, quality
from noisenap_analysis.plans.history import DateSpans, block_length, history
from noisenap_analysis.plans.plan import LDEN_LIMIT_DB, Baselines, Plan, Quality
from noisenap_analysis.plans.request import PlanRequest
from noisenap_analysis.series import Calendar, Series

RANDOM_TRIALS = 4


def make_plan(series: Series, calendar: Calendar, request: PlanRequest | None = None, watched: DateSpans = ()) -> Plan:
    """Learn from the series' complete days, leaving out `watched` dates. The same input gives the same plan."""
    request = request or PlanRequest()
    block_minutes = block_length(series, request.block_minutes)
    if request.blocks and block_minutes != (request.block_minutes or block_minutes):
        raise InputError(
            f"levels every {series.step} s cannot assess blocks of {request.block_minutes} minutes; "
            f"give blocks of {block_minutes}",
            "block_minutes",
        )
    days = history(series, calendar, block_minutes, watched)
    model = fit_model(days.full, request.periods)
    chooser = Chooser(days, model, request)
    choice = chooser.choose(series)
    blocks, held_out = np.flatnonzero(choice.mask).tolist(), quality(choice.trial)
    baselines = _baselines(chooser.held_out, len(blocks), len(choice.mask), request.seed)
    return Plan(
        objective="manual" if request.blocks else request.objective,
        method=None if request.blocks else request.method,
        seed=request.seed,
        timezone=series.zone,
        calendar=calendar,
        periods=request.periods,
        block_minutes=block_minutes,
        blocks=blocks,
        notes=days.notes + _cautions(held_out, baselines, len(blocks) * block_minutes / 60),
        trained=days.training,
        quality=held_out,
        baselines=baselines,
        trade_off=chooser.trade_off(held_out),
        paper=choice.paper,
        energy=energy_use(request.power, blocks, block_minutes, request.audit_every_days),
        model=model.model_copy(update={"calibration": choice.trial.calibration()}),
    )


def _baselines(held_out: HeldOut, size: int, n_blocks: int, seed: int) -> Baselines:
    rng = np.random.default_rng(seed)
    even = np.isin(np.arange(n_blocks), (2 * np.arange(size) + 1) * n_blocks // (2 * size))
    return Baselines(
        evenly_spaced=quality(held_out.trial([even] * FOLDS)),
        random=quality(*(held_out.trial([rng.permutation(even) for _ in range(FOLDS)]) for _ in range(RANDOM_TRIALS))),
        never_measuring=quality(held_out.trial([np.zeros_like(even)] * FOLDS)),
    )


def _cautions(held_out: Quality, baselines: Baselines, hours_awake: float) -> list[str]:
    cautions = []
    if abs(held_out.hours_awake - hours_awake) > 0.5:
        hours = held_out.hours_awake
        cautions.append(f"The search is unsteady here: its quality is that of test runs with {hours:g} hours awake.")
    if held_out.days < LEARNING_DAYS:
        cautions.append(f"{held_out.days} complete days make a rough plan; {LEARNING_DAYS} or more are better.")
    if held_out.lden_error_db > LDEN_LIMIT_DB:
        cautions.append(f"Lden errs by more than {LDEN_LIMIT_DB} dB here; the site needs more hours awake.")
    if held_out.day_type_accuracy < baselines.never_measuring.day_type_accuracy + 0.05:
        cautions.append("The types of day sound much alike here, so a day's heard type says little.")
    return cautions
