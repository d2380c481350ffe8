"""`noisenap import`: a level file into a server."""

from typing import Annotated, Literal

import typer

from noisenap.cli.files import FileOptions, LevelFileArgument, with_file_options
from noisenap.cli.output import JsonOption, print_json, progress
from noisenap.cli.remote import SensorArgument, UrlOption, connect

app = typer.Typer()


@app.command("import")
@with_file_options
def import_levels(
    sensor_id: SensorArgument,
    file: LevelFileArgument,
    reading: FileOptions,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and store nothing.")] = False,
    on_conflict: Annotated[
        Literal["refuse", "keep", "overwrite"], typer.Option(help="What to do where other levels are stored.")
    ] = "refuse",
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a level file as a sensor's history: all of it, or none. Times are in the sensor's zone by default."""
    from noisenap.client import sensor_path
    from noisenap_analysis.files.sheets import read_source

    name = "".join(filter(str.isprintable, file.name))[:200]
    params = {**vars(reading), "name": name, "dry_run": dry_run, "on_conflict": on_conflict}
    done = connect(url).request(
        "POST", sensor_path(sensor_id, "/import"), params=params, content=read_source(file, name)
    )
    for note in done["notes"]:
        progress(note)
    if as_json:
        print_json(done)
        return
    print(
        f"{'Would add' if dry_run else 'Added'} {done['added']:,} minutes to {sensor_id}, between {done['start']} and "
        f"{done['end']}, at a step of {done['step_s']} s."
    )
    if done["unchanged"] or done["conflicting"]:
        print(
            f"Stored already: {done['unchanged']:,} alike and {done['conflicting']:,} different, "
            f"of which {done['overwritten']:,} {'to be ' if dry_run else ''}overwritten."
        )
