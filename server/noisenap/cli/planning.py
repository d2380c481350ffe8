"""What `plan`, `estimate` and `energy` have in common: the user's calendar, and a sensor's parts."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noisenap.cli.output import print_table, progress

if TYPE_CHECKING:
    from noisenap_analysis.energy import Energy, Power
    from noisenap_analysis.series import Calendar, Series

FromOption = Annotated[
    datetime | None, typer.Option("--from", formats=["%Y-%m-%d"], metavar="DATE", help="The first local date.")
]
ToOption = Annotated[
    datetime | None, typer.Option("--to", formats=["%Y-%m-%d"], metavar="DATE", help="The local date to stop before.")
]
CalendarOption = Annotated[
    Path | None,
    typer.Option("--calendar", metavar="FILE", help="Your own dates: a table of first, last and day_type."),
]
DaysOffOption = Annotated[
    list[str] | None,
    typer.Option(metavar="DATES", help="Count as holidays, such as 2026-03-30/2026-04-06. May be repeated."),
]
WatchedOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="DATES", help="Dates measured in full for being special, such as a festival. May be repeated."
    ),
]
BoardOption = Annotated[str, typer.Option(metavar="NAME", help="pico-w, esp32, or one from --profiles.")]
MeterOption = Annotated[str, typer.Option(metavar="NAME", help="The meter's type, or one from --profiles.")]
SwitchedOption = Annotated[bool, typer.Option("--meter-switched", help="The meter's supply is cut during sleep.")]
BatteryOption = Annotated[float, typer.Option(metavar="MAH", help="The battery's usable charge.")]
ProfilesOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own currents, as TOML.")]
AuditOption = Annotated[
    int, typer.Option(metavar="DAYS", min=0, max=366, help="Days between full audit days; 0 for none.")
]


def dates_in(series: "Series", first: datetime | None, end: datetime | None) -> tuple[date, date]:
    """The first and last of the series' dates that --from and --to allow."""
    from noisenap_analysis.errors import InputError
    from noisenap_analysis.series import local_date

    day = timedelta(days=1)
    has_first, has_end = local_date(series.start, series.zone), local_date(series.end - series.step, series.zone) + day
    start, stop = max(first.date(), has_first) if first else has_first, min(end.date(), has_end) if end else has_end
    if stop <= start:
        raise InputError(f"the file has no levels then; try --from {has_first} --to {has_end}", "from")
    return start, stop - day


def tell_of_stuck(series: "Series") -> None:
    """Say why levels that are in the file go unused."""
    from noisenap_analysis.series import local_date
    from noisenap_analysis.series.stuck import stuck_mask

    if len(stuck := series.instants[stuck_mask(series)]):
        first, last = (local_date(int(instant), series.zone) for instant in stuck[[0, -1]])
        progress(
            f"{len(stuck):,} levels between {first} and {last} hardly change, and are left out as a stuck meter's."
        )


def with_own_dates(
    base: "Calendar", file: Path | None, days_off: list[str] | None, day_first: bool | None
) -> "Calendar":
    """The calendar with a file's spans, then the days off, laid over it."""
    from dataclasses import replace

    from noisenap_analysis.plans.calendars import parse_dates, read_calendar

    spans = read_calendar(file, day_first) if file else []
    spans += [(*parse_dates(text, "days_off"), "holiday") for text in days_off or ()]
    return replace(base, spans=(*base.spans, *spans))


def power_of(board: str, meter: str, switched: bool, battery_mah: float, profiles: Path | None) -> "Power":
    """With `profiles`, their currents go into the result, so that a plan does not depend on the file."""
    from noisenap_analysis.energy import Power, edited_profiles

    parts = {"board": board, "meter": meter}
    if profiles:
        own = edited_profiles(profiles.read_text(encoding="utf-8-sig", errors="replace"), str(profiles))
        parts = {"board": own.board(board), "meter": own.meter(meter)}
    return Power.checked({**parts, "meter_switched": switched, "battery_mah": battery_mah})


def print_energy(energy: "Energy") -> None:
    """Before and after, and the cost of learning."""
    headings = ("", "mAh a day", "Battery, days", "Measuring", "Wake-ups", "Radio", "Asleep", "Audits")
    uses = {"Always awake": energy.always_on, "On schedule": energy.scheduled}
    rows = ((name, *use.model_dump().values()) for name, use in uses.items())
    print_table(headings, rows, f"\nEnergy with {energy.power.battery_mah:g} mAh (modelled, not measured)")
    learning = energy.learning
    print(f"\nLearning for {learning.days} days takes {learning.mah:,.0f} mAh, or {learning.batteries:.1f} batteries.")
    if learning.batteries > 1:
        print("Learn on mains power, or start from imported history or a neighbour's plan.")
