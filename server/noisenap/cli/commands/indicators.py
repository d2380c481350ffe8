"""`noisenap indicators`: the acoustician's figures for a level file."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from noisenap.cli.files import FileOptions, LevelFileArgument, with_file_options
from noisenap.cli.output import JsonOption, print_json, print_table, progress

if TYPE_CHECKING:
    from noisenap_analysis.indicators import Events, Indicators, LimitDays, Profiles
    from noisenap_analysis.series import Series

app = typer.Typer()

_DATE: dict[str, Any] = {"formats": ["%Y-%m-%d"], "metavar": "DATE"}
_FIGURES = ("leq", "lday", "levening", "lnight", "lden", "lmax", "l10", "l50", "l90")
_MOST_DAYS_SHOWN = 62


@app.command()
@with_file_options
def indicators(
    file: LevelFileArgument,
    reading: FileOptions,
    first: Annotated[datetime | None, typer.Option("--from", help="The first local date.", **_DATE)] = None,
    end: Annotated[datetime | None, typer.Option("--to", help="The local date to stop before.", **_DATE)] = None,
    periods: Annotated[str, typer.Option(help="eu, france, italy, or starting hours such as 7,19,23.")] = "eu",
    min_coverage: Annotated[float, typer.Option(help="Withhold a figure measured for less than this share.")] = 0.5,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="START/END", help="Leave out a span of local time. May be repeated.")
    ] = None,
    keep_stuck: Annotated[bool, typer.Option("--keep-stuck", help="Count levels that never change.")] = False,
    every: Annotated[str | None, typer.Option(metavar="STEP", help="Also give Leq every 15m, 1h, 1d, 1w...")] = None,
    profiles: Annotated[bool, typer.Option("--profiles", help="Also give daily and weekly profiles.")] = False,
    holidays: Annotated[str | None, typer.Option(metavar="CODE", help="The profiles' holidays, such as IE.")] = None,
    events: Annotated[float | None, typer.Option(metavar="DB", help="Also list events above this level.")] = None,
    trigger: Annotated[Literal["leq", "lmax"], typer.Option(help="The level that makes an event.")] = "leq",
    limit: Annotated[
        list[str] | None, typer.Option(help="Count days against who-road, or lden=65 and the like. May be repeated.")
    ] = None,
    tolerance: Annotated[float, typer.Option(metavar="DB", help="A day this near a limit is undetermined.")] = 0.0,
    days: Annotated[bool, typer.Option("--days", help="List every day, however many there are.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Leq, Lden, percentiles, profiles, events and limits for a level file."""
    from pydantic_core import to_jsonable_python

    from noisenap_analysis import indicators as acoustics
    from noisenap_analysis.series import Calendar
    from noisenap_analysis.series.localtime import parse_span

    rule, calendar = acoustics.parse_periods(periods), Calendar(holidays)
    limits = [one for text in limit or () for one in acoustics.parse_limits(text)]
    found = reading.read(file)
    assessment = acoustics.assess(
        found.series,
        _span(found.series, first, end),
        periods=rule,
        min_coverage=min_coverage,
        excluded=[parse_span(text, found.series.zone, "exclude") for text in exclude or ()],
        stuck=[] if keep_stuck else None,
    )
    summary = acoustics.summarise(assessment)
    for span in summary.stuck:
        progress(f"Left out as stuck on one level: {span.start} to {span.end}. --keep-stuck counts it.")
    parts: dict[str, Any] = {}
    if every:
        parts["levels"] = acoustics.level_history(assessment, acoustics.parse_step(every)).rows()
    if profiles:
        parts["profiles"] = acoustics.find_profiles(assessment, calendar)
    if events is not None:
        parts["events"] = acoustics.find_events(assessment, events, trigger)
    if limits:
        parts["limits"] = [acoustics.days_against(summary, one, tolerance) for one in limits]
    if as_json:
        print_json(to_jsonable_python({**vars(summary), **parts, "file": found.summary()}))
        return
    _print_summary(summary, days)
    if every:
        rows = ((row.start, row.leq, row.lmax, f"{row.coverage:.0%}") for row in parts["levels"])
        print_table(("Start", "Leq", "Lmax", "Measured"), rows, f"\nEvery {every}")
    for name, show in (("profiles", _print_profiles), ("events", _print_events), ("limits", _print_limits)):
        if name in parts:
            show(parts[name])


def _span(series: "Series", first: datetime | None, end: datetime | None) -> tuple[int, int] | None:
    from noisenap_analysis.errors import InputError
    from noisenap_analysis.series import local_date
    from noisenap_analysis.series.localtime import parse_instant

    if not first and not end:
        return None
    start = parse_instant(first.isoformat(), series.zone, "from") if first else series.start
    stop = parse_instant(end.isoformat(), series.zone, "to") if end else series.end
    if max(start, series.start) >= min(stop, series.end):
        has = [local_date(instant, series.zone) for instant in (series.start, series.end - 1)]
        raise InputError(f"the file has no levels then; try --from {has[0]} --to {has[1] + timedelta(days=1)}", "from")
    if (stop - start) // series.step > 2 * len(series) + 10_000_000:
        raise InputError("--from and --to reach years beyond the file; bring them closer", "from")
    return start, stop


def _print_summary(summary: "Indicators", all_days: bool) -> None:
    headings = ("", *(name.capitalize() for name in _FIGURES), "Measured")
    shown = [("Whole span", summary)] + [(str(day.date), day) for day in summary.days]
    if len(summary.days) > _MOST_DAYS_SHOWN and not all_days:
        shown = shown[:1]
    rows = ((label, *(getattr(row, name) for name in _FIGURES), f"{row.coverage.total:.0%}") for label, row in shown)
    print_table(headings, rows, f"dB(A) from {summary.start} to {summary.end}")
    covered, hours = summary.coverage, summary.periods
    print(
        f"\nDays with levels: {summary.days_measured} of {len(summary.days)}"
        f"{'; --days lists them' if len(shown) == 1 else ''}. An Lden for noise maps is a whole year's.\n"
        f"Measured: {covered.day:.0%} of the day (from {hours.day}:00), {covered.evening:.0%} of the evening "
        f"(from {hours.evening}:00), {covered.night:.0%} of the night (from {hours.night}:00).\n"
        f"A dash is a figure that was not logged, or was measured under {summary.min_coverage:.0%} of its time.\n"
        f"L10, L50 and L90 are percentiles of {summary.percentile_interval_s}-second Leq."
    )


def _print_profiles(profiles: "Profiles") -> None:
    for title, group in (("Leq by day type", profiles.daily), ("Leq by weekday", profiles.weekly)):
        rows = ((f"{hour:02}:00", *levels) for hour, levels in enumerate(zip(*(one.leq for one in group), strict=True)))
        print_table(("Hour", *(f"{one.name} ({one.days})" for one in group)), rows, f"\n{title} (days)")


def _print_events(events: "Events") -> None:
    rows = ((one.start, one.duration_s, one.period, one.leq, one.lmax, one.sel) for one in events.items)
    count = "not measured" if events.count is None else f"{events.count} in the measured {events.coverage.total:.0%}"
    print_table(("Start", "Seconds", "Period", "Leq", "Lmax", "SEL"), rows, f"\nAbove {events.threshold:g} dB: {count}")


def _print_limits(limits: "list[LimitDays]") -> None:
    rows = (
        (
            f"{one.limit.indicator.capitalize()} {one.limit.db:g}",
            one.level,
            one.verdict,
            one.above,
            one.below,
            one.undetermined,
        )
        for one in limits
    )
    print_table(("Limit", "Whole span", "Verdict", "Days above", "Below", "Undetermined"), rows, "\nLimits")
