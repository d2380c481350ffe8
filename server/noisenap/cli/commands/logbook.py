"""`noisenap logbook`: a sensor's exclusions and dated records."""

from typing import Annotated, Literal

import typer

from noisenap.cli.output import JsonOption, print_json, print_table
from noisenap.cli.remote import SensorArgument, UrlOption, connect

app = typer.Typer()
group = typer.Typer(help="Exclude spans, and record a sensor's setup, calibration and moves.", no_args_is_help=True)
app.add_typer(group, name="logbook")

Kind = Literal["setup", "calibration_check", "calibration_offset", "move", "board_swap", "meter_swap", "note"]


@group.command()
def show(sensor_id: SensorArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """List the records and exclusions."""
    from noisenap.client import sensor_path

    client = connect(url)
    records, exclusions = (list(client.items(sensor_path(sensor_id, rest))) for rest in ("/records", "/exclusions"))
    if as_json:
        print_json({"records": records, "exclusions": exclusions})
        return
    columns = ("id", "at", "kind", "author")
    rows = [
        [one["id"], one["start"], "exclusion", one["author"], f"to {one['end']}: {one['reason']}"] for one in exclusions
    ]
    for one in records:
        details = ", ".join(
            f"{name} {value}" for name, value in one.items() if value is not None and name not in columns
        )
        rows.append([*(one[name] for name in columns), details])
    print_table(("Entry", "From", "Kind", "By", "Details"), sorted(rows, key=lambda row: row[1]))


@group.command()
def exclude(
    sensor_id: SensorArgument,
    start: Annotated[str, typer.Option("--from", metavar="TIME", help="Local, such as 2026-03-02T09:00.")],
    end: Annotated[str, typer.Option("--to", metavar="TIME", help="The time to stop before.")],
    reason: Annotated[str, typer.Option(help="Shown with every figure that the span would have been in.")],
    url: UrlOption = None,
) -> None:
    """Leave a span out of all figures and of training. Its readings stay stored."""
    from noisenap.client import sensor_path

    body = {"start": start, "end": end, "reason": reason}
    added = connect(url).request("POST", sensor_path(sensor_id, "/exclusions"), json=body)
    print(f"Entry {added['id']} excludes {added['start']} to {added['end']}.")


@group.command()
def add(
    sensor_id: SensorArgument,
    kind: Annotated[Kind, typer.Argument()],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="A local date or time. Default: now.")] = None,
    note: str | None = None,
    height_m: float | None = None,
    facade_correction_db: Annotated[float | None, typer.Option(help="Shown with the figures, not applied.")] = None,
    floor_db: Annotated[float | None, typer.Option(help="What the meter reads in silence.")] = None,
    tolerance_db: Annotated[float | None, typer.Option(help="How far off the meter may be, either way.")] = None,
    reference_db: Annotated[float | None, typer.Option(help="A check's calibrator level.")] = None,
    measured_db: Annotated[float | None, typer.Option(help="What the meter read in that check.")] = None,
    offset_db: Annotated[float | None, typer.Option(help="Added to readings until the next offset.")] = None,
    url: UrlOption = None,
) -> None:
    """Record a dated fact. Only a calibration_offset changes the levels that are served."""
    # As text, so that the server judges even "nan", which JSON has no number for.
    body = {
        name: str(value) for name, value in locals().items() if value is not None and name not in ("sensor_id", "url")
    }
    from noisenap.client import sensor_path

    added = connect(url).request("POST", sensor_path(sensor_id, "/records"), json=body)
    print(f"Entry {added['id']} records the {kind.replace('_', ' ')} at {added['at']}.")
    if suggested := added["suggested_offset_db"]:
        print(f"To correct for it: noisenap logbook add {sensor_id} calibration_offset --offset-db {suggested}")


@group.command()
def remove(sensor_id: SensorArgument, entry: int, url: UrlOption = None) -> None:
    """Withdraw a record or an exclusion by its number."""
    from noisenap.client import sensor_path

    client = connect(url)
    excluded = any(one["id"] == entry for one in client.items(sensor_path(sensor_id, "/exclusions")))
    client.request("DELETE", sensor_path(sensor_id, f"/{'exclusions' if excluded else 'records'}/{entry}"))
    print(f"Removed entry {entry}.")
