"""`noisenap flash`."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from noisenap.cli import settings
from noisenap.cli.output import JsonOption, print_json, print_table, progress
from noisenap.cli.remote import UrlOption, connect
from noisenap_analysis.errors import InputError

if TYPE_CHECKING:
    from noisenap.flashing import Connection, Flasher, Wishes

app = typer.Typer()


@app.command()
def flash(
    sensor_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="The sensor's id.")] = None,
    batch: Annotated[Path | None, typer.Option(help="A CSV or xlsx table of sensors. With ID, only its row.")] = None,
    timezone: Annotated[str | None, typer.Option(help="Needed for a new sensor, such as Europe/Madrid.")] = None,
    holidays: Annotated[str | None, typer.Option(help="Its public holidays, such as ES-CT.")] = None,
    name: Annotated[str | None, typer.Option(help="What people call it.")] = None,
    battery_mah: Annotated[float | None, typer.Option(help="The battery's capacity.")] = None,
    wifi: settings.WifiOption = None,
    country: settings.CountryOption = None,
    meter: settings.MeterOption = None,
    battery: settings.BatteryOption = None,
    ntp_host: settings.NtpHostOption = None,
    ntp_port: settings.NtpPortOption = None,
    broker_host: settings.BrokerHostOption = None,
    broker_port: settings.BrokerPortOption = None,
    ca: settings.CaOption = None,
    port: Annotated[str | None, typer.Option(help="The serial port, if several boards are plugged in.")] = None,
    drive: Annotated[Path | None, typer.Option(help="Where a Pico's RPI-RP2 drive is, if it is not found.")] = None,
    board: Annotated[Literal["pico-w", "esp32"] | None, typer.Option(help="If it is not recognised.")] = None,
    micropython: Annotated[
        str | None,
        typer.Option(
            envvar="NOISENAP_MICROPYTHON", help="An image file or a mirror's URL, instead of micropython.org."
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Take this board from another sensor, or this id from another board.")
    ] = False,
    self_test: Annotated[bool, typer.Option(help="Leave it out where the WiFi network is out of reach.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what was asked for.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make the board on the USB port a sensor, and test it. Flashing it again keeps its settings and readings."""
    from noisenap import flashing
    from noisenap.updates import compile_firmware

    given = {"timezone": timezone, "holidays": holidays, "name": name, "battery_mah": battery_mah, "wifi": wifi}
    given |= {"country": country, "meter": meter, "battery": battery, "ntp_host": ntp_host, "ntp_port": ntp_port}
    given |= {"host": broker_host, "port": broker_port, "ca": settings.ca_text(ca)}
    if batch:
        sensors = flashing.read_batch(batch, given, settings.wifi_password, progress)
        sensors = [wishes for wishes in sensors if sensor_id in (None, wishes.id)]
        if not sensors:
            raise InputError(f'{batch} has no row for "{sensor_id}"')
    elif sensor_id:
        password = wifi and settings.wifi_password(wifi)
        sensors = [flashing.make_wishes({**given, "id": sensor_id, "wifi_password": password})]
    else:
        raise InputError("give the sensor's ID, or --batch FILE")
    if dry_run:
        return _show(sensors, as_json)

    flasher = flashing.Flasher(connect(url), compile_firmware(), progress, replace, self_test)
    flasher.broker_settings(sensors[0])
    connection = flashing.Connection(port, drive, board, micropython)
    if sensor_id:
        with flashing.open_board(connection, progress) as found:
            results = [dataclasses.asdict(flasher.flash(found, sensors[0]))]
    else:
        results = _flash_each(flasher, connection, sensors)

    if as_json:
        print_json(results[0] if sensor_id else {"sensors": results})
    else:
        rows = [[result["id"], result.get("board"), result.get("mac"), _verdict(result)] for result in results]
        print_table(["Sensor", "Board", "MAC address", "Result"], rows)
    if not all(result["passed"] for result in results):
        raise typer.Exit(1)


def _flash_each(flasher: "Flasher", connection: "Connection", sensors: "list[Wishes]") -> list[dict[str, Any]]:
    """A board that fails is tried again or skipped, and the end of the input ends the batch."""
    from noisenap.flashing import held_settings, open_board

    results: dict[str, dict[str, Any]] = {}
    for number, wishes in enumerate(sensors, 1):
        result = {"id": wishes.id, "passed": False, "error": "skipped"}
        while "error" in result:
            progress(f'Plug in the board for "{wishes.id}" ({number} of {len(sensors)}) and press Enter, or type skip')
            if sys.stdin.readline() != "\n":
                break
            try:
                with open_board(connection, progress) as board:
                    held = held_settings(board.repl).get("id")
                    if held in results and "error" not in results[held]:
                        raise InputError(f'this is still the board of "{held}"')
                    result = dataclasses.asdict(flasher.flash(board, wishes))
            except (InputError, OSError) as error:
                progress(str(error))
                result["error"] = str(error)
        results[wishes.id] = result
    return list(results.values())


def _verdict(result: dict[str, Any]) -> str:
    if "error" in result:
        return f"not flashed: {result['error']}"
    failed = [f"{check['step']}: {check['detail']}" for check in result["checks"] if check["result"] == "failed"]
    return f"flashed, but {'; '.join(failed)}" if failed else "ready" if result["checks"] else "flashed, not tested"


def _show(sensors: "list[Wishes]", as_json: bool) -> None:
    from noisenap.updates.settings import without_secrets

    shown = [{"id": each.id, **each.details, **without_secrets(each.settings.as_sent())} for each in sensors]
    if as_json:
        print_json({"sensors": shown})
    else:
        headings = list(dict.fromkeys(name for each in shown for name in each))
        print_table(headings, [[_plain(each.get(name, "-")) for name in headings] for each in shown])


def _plain(value: Any) -> str:
    return " ".join(f"{name}={part}" for name, part in value.items()) if isinstance(value, dict) else str(value)
