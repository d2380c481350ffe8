"""`noisenap estimate`: whole days from a sleeping sensor's levels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noisenap.cli import planning
from noisenap.cli.files import FileOptions, LevelFileArgument, with_file_options
from noisenap.cli.output import JsonOption, print_json, print_table

if TYPE_CHECKING:
    from noisenap_analysis.plans import DayEstimate, SpanEstimate

app = typer.Typer()


@app.command()
@with_file_options
def estimate(
    plan_file: Annotated[Path, typer.Argument(metavar="PLAN", help="From `noisenap plan --out`.")],
    file: LevelFileArgument,
    reading: FileOptions,
    first: planning.FromOption = None,
    end: planning.ToOption = None,
    calendar: planning.CalendarOption = None,
    days_off: planning.DaysOffOption = None,
    watched: planning.WatchedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Each day's levels, and the whole span's, from the blocks that were measured, with 90% intervals."""
    from dataclasses import replace

    from noisenap_analysis.plans import estimate_span_and_days, read_plan
    from noisenap_analysis.plans.calendars import parse_dates

    plan = read_plan(plan_file)
    day_calendar = planning.with_own_dates(plan.calendar, calendar, days_off, reading.day_first)
    watches = [parse_dates(text, "watched") for text in watched or ()]
    series = reading.read(file, timezone=plan.timezone, expected_step=plan.block_minutes * 60).series
    # --timezone says how to read the file's clock; the days and blocks stay those of the plan's site.
    series = replace(series, zone=plan.timezone)
    dates = planning.dates_in(series, first, end)
    planning.tell_of_stuck(series)
    span, days = estimate_span_and_days(plan, series, *dates, day_calendar, watched=watches)
    if as_json:
        print_json({"span": span.model_dump(mode="json"), "days": [day.model_dump(mode="json") for day in days]})
        return
    rows = [*((day.date, *_cells(day)) for day in days), ("Whole span", *_cells(span))]
    headings = ("", "Leq", "Lday", "Levening", "Lnight", "Lden", "Measured")
    print_table(headings, rows, "dB(A); a range is an estimate's 90% interval")
    if unusual := [f"{day.date} ({day.day_type}, not {day.calendar_type})" for day in days if day.unusual]:
        print(f"\nSounded like another type of day: {', '.join(unusual)}.")
    print(
        f"\nDays measured: {span.measured_days}; estimated: {span.estimated_days}; unknown: {span.unknown_days}; "
        f"audits used: {span.audit_days}.\nAn estimate cannot show or rule out a loud event while the sensor slept."
    )


def _cells(figures: "DayEstimate | SpanEstimate") -> list[str | None]:
    def cell(name: str) -> str | None:
        level, low, high = (getattr(figures, name + end) for end in ("", "_low", "_high"))
        if level is None:
            return None
        return f"{level:.1f} ({low:.1f}-{high:.1f})" if figures.estimated else f"{level:.1f}"

    return [*map(cell, ("leq", "lday", "levening", "lnight", "lden")), f"{figures.coverage:.0%}"]
