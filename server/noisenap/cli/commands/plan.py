"""`noisenap plan`: a sleep schedule from a level file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from noisenap.cli import planning
from noisenap.cli.files import FileOptions, LevelFileArgument, with_file_options
from noisenap.cli.output import JsonOption, print_table, progress

if TYPE_CHECKING:
    from noisenap_analysis.plans import Plan, Quality

app = typer.Typer()

Times = list[str] | None


@app.command()
@with_file_options
def plan(
    file: LevelFileArgument,
    reading: FileOptions,
    holidays: Annotated[str | None, typer.Option(metavar="CODE", help="Public holidays, such as IE or ES-CT.")] = None,
    first: planning.FromOption = None,
    end: planning.ToOption = None,
    objective: Annotated[Literal["levels", "paper"], typer.Option(help="What the blocks are chosen for.")] = "levels",
    method: Annotated[
        Literal["ga", "pso", "abc", "bbbc", "hill", "cluster"], typer.Option(help="How they are searched for.")
    ] = "ga",
    budget_hours: Annotated[
        float | None, typer.Option(metavar="HOURS", help="The most hours awake a day. Default: 3; for paper, any.")
    ] = None,
    target_error: Annotated[
        float | None, typer.Option(metavar="DB", help="Instead: the fewest hours with this mean daily Lden error.")
    ] = None,
    battery_days: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Instead: the most hours that let the battery last this long.")
    ] = None,
    awake: Annotated[
        Times,
        typer.Option(metavar="TIMES", help="Instead: assess your own times, such as 08:00-10:00. May be repeated."),
    ] = None,
    force_on: Annotated[Times, typer.Option(metavar="TIMES", help="Always awake then. May be repeated.")] = None,
    force_off: Annotated[Times, typer.Option(metavar="TIMES", help="Never awake then. May be repeated.")] = None,
    block_minutes: Annotated[int, typer.Option(metavar="MINUTES", help="Or the file's step, if that is longer.")] = 30,
    periods: Annotated[str, typer.Option(help="eu, france, italy, or starting hours such as 7,19,23.")] = "eu",
    calendar: planning.CalendarOption = None,
    days_off: planning.DaysOffOption = None,
    watched: planning.WatchedOption = None,
    board: planning.BoardOption = "pico-w",
    meter: planning.MeterOption = "pcb-artists",
    meter_switched: planning.SwitchedOption = False,
    battery_mah: planning.BatteryOption = 3000,
    profiles: planning.ProfilesOption = None,
    audit_every: planning.AuditOption = 15,
    seed: Annotated[int, typer.Option(help="The same seed gives the same plan.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="PLAN", help="Save the plan, for `noisenap estimate`.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Choose the few blocks that say most about a day, and test them on unseen days."""
    from noisenap_analysis.errors import InputError
    from noisenap_analysis.indicators import parse_periods
    from noisenap_analysis.plans import PlanRequest, between_dates, blocks_of, make_plan
    from noisenap_analysis.plans.calendars import parse_dates
    from noisenap_analysis.plans.history import block_length
    from noisenap_analysis.series import Calendar

    if out and out.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite the levels in {file}; give another name", "out")
    asked = {
        "objective": objective,
        "method": method,
        "seed": seed,
        "budget_hours": budget_hours,
        "target_error_db": target_error,
        "battery_days": battery_days,
        "block_minutes": block_minutes,
        "forced_on": force_on or [],
        "forced_off": force_off or [],
        "periods": parse_periods(periods),
        "audit_every_days": audit_every,
        "power": planning.power_of(board, meter, meter_switched, battery_mah, profiles),
    }
    request = PlanRequest.checked(asked)
    day_calendar = planning.with_own_dates(Calendar(holidays), calendar, days_off, reading.day_first)
    watches = [parse_dates(text, "watched") for text in watched or ()]
    series = reading.read(file).series
    series = between_dates(series, *planning.dates_in(series, first, end))
    planning.tell_of_stuck(series)
    if awake:
        minutes = block_length(series, block_minutes)
        request = PlanRequest.checked(asked | {"block_minutes": minutes, "blocks": blocks_of(awake, minutes, "awake")})
    if not holidays:
        progress("Without --holidays, only Sundays and your own dates count as holidays.")
    made = make_plan(series, day_calendar, request, watches)
    if out:
        out.write_text(made.model_dump_json() + "\n", encoding="utf-8")
    if as_json:
        print(made.model_dump_json(indent=2))
    else:
        _print_plan(made)
    progress(f"Saved as {out}." if out else "Not saved; add --out plan.json to keep it.")


def _print_plan(made: "Plan") -> None:
    trained, baselines = made.trained, made.baselines
    print(f"Awake {made.hours_awake:g} hours a day: {', '.join(made.times)} ({made.timezone})")
    print(f"Learnt from {trained.days} complete days, {trained.first} to {trained.last}.")
    rows = {
        "This plan": made.quality,
        "Evenly spaced": baselines.evenly_spaced,
        "Random": baselines.random,
        "Never measuring": baselines.never_measuring,
    }
    headings = ("Hours", "Day type", "Lden error", "9 days in 10", "Lnight error", "Leq error")
    print_table(("", *headings), ((name, *_cells(row)) for name, row in rows.items()), "\nOn unseen days (dB, per day)")
    print_table(headings, map(_cells, made.trade_off), "\nWith other budgets")
    if paper := made.paper:
        print(
            f"\nK-Means accuracy: {paper.training:.1%} on its training days and {paper.unseen:.1%} on unseen ones "
            f"(all blocks: {paper.all_blocks_training:.1%} and {paper.all_blocks_unseen:.1%})."
        )
    planning.print_energy(made.energy)
    for note in made.notes:
        print(f"Note: {note}")


def _cells(quality: "Quality") -> list[str]:
    errors_db = (quality.lden_error_db, quality.lden_error_p90_db, quality.lnight_error_db, quality.leq_error_db)
    return [f"{quality.hours_awake:g}", f"{quality.day_type_accuracy:.0%}", *(f"{error:.2f}" for error in errors_db)]
