"""`noisenap update`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from noisenap.cli import settings
from noisenap.cli.output import JsonOption, print_json, print_table, progress
from noisenap.cli.remote import UrlOption, connect
from noisenap_analysis.errors import InputError

if TYPE_CHECKING:
    from noisenap.client import Client

app = typer.Typer()
group = typer.Typer(help="Change sensors' settings and firmware from afar.", no_args_is_help=True)
app.add_typer(group, name="update")

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The sensors.")]
AllOption = Annotated[bool, typer.Option("--all", help="Every sensor that has reported its firmware.")]


@group.command("settings")
def change_settings(
    ids: Ids = None,
    everyone: AllOption = False,
    wifi: settings.WifiOption = None,
    country: settings.CountryOption = None,
    meter: settings.MeterOption = None,
    battery: settings.BatteryOption = None,
    ntp_host: settings.NtpHostOption = None,
    ntp_port: settings.NtpPortOption = None,
    broker_host: settings.BrokerHostOption = None,
    broker_port: settings.BrokerPortOption = None,
    ca: settings.CaOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change settings at the next check-in. A sensor that then cannot reach the server goes back by itself."""
    from noisenap.updates.settings import changes_from_text

    given = {"wifi": wifi, "wifi_password": wifi and settings.wifi_password(wifi), "country": country, "meter": meter}
    given |= {"battery": battery, "ntp_host": ntp_host, "ntp_port": ntp_port, "host": broker_host, "port": broker_port}
    changes = changes_from_text({**given, "ca": settings.ca_text(ca)}).model_dump(exclude_none=True)
    _order(connect(url), ids, everyone, as_json, "POST", "/updates/settings", json=changes)


@group.command()
def firmware(ids: Ids = None, everyone: AllOption = False, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Send the server's own firmware. A sensor that then cannot reach the server goes back by itself."""
    _order(connect(url), ids, everyone, as_json, "POST", "/updates/firmware")


@group.command()
def cancel(ids: Ids = None, everyone: AllOption = False, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Withdraw the orders that are still open."""
    _order(connect(url), ids, everyone, as_json, "DELETE", "/updates")


@group.command()
def status(ids: Ids = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show what each sensor runs, and how far its orders have come."""
    client = connect(url)
    _print(client, _find(client, ids), as_json)


def _find(client: "Client", ids: list[str] | None) -> list[dict[str, Any]]:
    from noisenap.client import sensor_path

    if ids:
        return [client.get(sensor_path(each, "/updates")) for each in dict.fromkeys(ids)]
    return list(client.items("/updates", limit=10_000))


def _order(
    client: "Client", ids: list[str] | None, everyone: bool, as_json: bool, method: str, rest: str, **body: Any
) -> None:
    from noisenap.client import sensor_path

    if bool(ids) == everyone:
        raise InputError("name the sensors, or else give --all")
    # Looking them all up first means that a misspelt id changes nothing.
    chosen = [sensor["id"] for sensor in _find(client, ids) if ids or sensor["running_build"]]
    _print(client, [client.request(method, sensor_path(each, rest), **body) for each in chosen], as_json)
    if method == "POST":
        progress("Each sensor takes this at its next check-in; `noisenap update status` shows how it went.")


def _print(client: "Client", sensors: list[dict[str, Any]], as_json: bool) -> None:
    own = client.get("/firmware")
    if as_json:
        print_json({"firmware": own, "sensors": sensors})
        return
    rows = []
    for sensor in sensors:
        build = sensor["running_build"]
        running = "the server's" if build == own["build"] else build
        rows.append([sensor["id"], running, _state(sensor["firmware"]), _state(sensor["settings"])])
    title = f"The server's firmware is {own['version']}, build {own['build']}"
    print_table(["Sensor", "Runs", "Firmware order", "Settings order"], rows, title)


def _state(order: dict[str, Any] | None) -> str | None:
    if order is None:
        return None
    if order["downloaded"] is not None:
        return f"downloading, {order['downloaded']:.0%}"
    return ": ".join(filter(None, (order["state"], order["error"])))
