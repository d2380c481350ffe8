"""`noisenap demo`."""

import contextlib
import signal
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from noisenap.cli.files import FileOptions, with_file_options
from noisenap.cli.output import JsonOption, print_json, print_table, progress

app = typer.Typer()


@app.command()
@with_file_options
def demo(
    reading: FileOptions,
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Have one sensor hear this level file.")] = None,
    holidays: Annotated[str | None, typer.Option(metavar="CODE", help="Public holidays, such as ES-CT.")] = None,
    stop: Annotated[bool, typer.Option("--exit", help="Stop at the end, instead of leaving the server up.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="For the generated levels.")] = 0,
    data_dir: Annotated[Path | None, typer.Option(help="Keep the data here, not in a temporary folder.")] = None,
    http_port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8000 if it is free.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Run the whole loop: simulated sensors on the real firmware learn their schedules from a real server."""
    from noisenap.simulation.demo import generated_story, live_on, replayed_story, staged

    if replay:
        story = replayed_story(reading.read(replay).series, replay.name, holidays, seed)
        about = f"A simulated sensor hears {replay.name}, with generated variation within each of its intervals."
    else:
        zone, holidays = (reading.timezone, holidays) if reading.timezone else ("Europe/Madrid", holidays or "ES-CT")
        story = generated_story(zone, holidays, seed)
        about = "The sensors are simulated and their levels are generated."
    progress(f"{about} The firmware and the server are the real ones.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        tempfile.TemporaryDirectory(prefix="noisenap-demo-") as temporary,
        staged(story, data_dir or Path(temporary), http_port) as (server, campus),
    ):
        campus.hurry_to(story.end, progress)
        result = {"simulated": True, "about": about, "url": server.site.settings.http_url, "sensors": campus.outcome()}
        (print_json if as_json else _print_outcome)(result)
        if not stop:
            from noisenap.dashboard import sign_in_link
            from noisenap.tokens import FIRST_ADMIN

            progress(f"Dashboard, signed in: {sign_in_link(server.site, FIRST_ADMIN)}")
            progress(f"Commands: NOISENAP_DATA_DIR={server.site.settings.data_dir} noisenap sensor list")
            progress("The server is still running. Ctrl-C stops it.")
            with contextlib.suppress(KeyboardInterrupt):
                live_on(server, campus)


def _print_outcome(result: dict[str, Any]) -> None:
    rows = []
    for sensor in result["sensors"]:
        quality = sensor["quality"]
        rows.append(
            [
                sensor["id"],
                "\n".join(sensor["times"]) if sensor["blocks"] else "all day",
                sensor["hours_awake"],
                "yes" if sensor["confirmed"] else "no",
                quality and f"{quality['day_type_accuracy']:.0%}",
                quality and f"{quality['lden_error_db']:.2f} dB",
            ]
        )
    print_table(["Sensor", "Awake", "Hours", "Confirmed", "Day type*", "Lden error*"], rows)
    print("* Accuracy, and mean error a day, on days that the search had not seen.")
    for sensor in result["sensors"]:
        if not sensor["blocks"]:
            print(f"{sensor['id']}: {sensor['withheld'] or sensor['verdict']}")
    worst_db = max(sensor["largest_hourly_difference_db"] for sensor in result["sensors"])
    print(f"Every stored hour is within {worst_db:.3f} dB of what the meters heard.", flush=True)
