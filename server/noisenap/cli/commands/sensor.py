"""`noisenap sensor`."""

from typing import Annotated, Any

import typer

from noisenap.cli.output import JsonOption, print_json, print_table, progress
from noisenap.cli.remote import SensorArgument, UrlOption, connect

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Add, list, change and revoke sensors.")
app.add_typer(group, name="sensor")

Holidays = Annotated[str | None, typer.Option(metavar="CODE", help="Its public holidays, such as IE or ES-CT.")]
Name = Annotated[str | None, typer.Option(help="What people call it.")]
Place = Annotated[str | None, typer.Option(help="Where it is, in words.")]
Degrees = Annotated[float | None, typer.Option(help="In degrees.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="May be repeated.")]
Limits = Annotated[str | None, typer.Option(help="For alerts and reports: who-road, or such as lden=65,lnight=55.")]
Periods = Annotated[str | None, typer.Option(help="eu, france, italy, or start hours such as 7,19,23.")]
Battery = Annotated[float | None, typer.Option(help="Its battery's capacity, for the modelled battery life.")]
ZONE_HELP = "Its time zone, such as Europe/Madrid."


@group.command()
def add(
    context: typer.Context,
    sensor_id: SensorArgument,
    timezone: Annotated[str, typer.Option(metavar="ZONE", help=ZONE_HELP)],
    holidays: Holidays = None,
    name: Name = None,
    place: Place = None,
    latitude: Degrees = None,
    longitude: Degrees = None,
    tags: Tags = None,
    limits: Limits = None,
    periods: Periods = None,
    battery_mah: Battery = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Register a sensor and print its broker password. `noisenap flash` does this by itself."""
    added = connect(url).request("POST", "/sensors", json={"id": sensor_id, **_details(context)})
    if as_json:
        print_json(added)
    else:
        _print_credentials(added["mqtt"])


@group.command("set")
def set_(
    context: typer.Context,
    sensor_id: SensorArgument,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help=ZONE_HELP)] = None,
    holidays: Holidays = None,
    name: Name = None,
    place: Place = None,
    latitude: Degrees = None,
    longitude: Degrees = None,
    tags: Tags = None,
    limits: Limits = None,
    periods: Periods = None,
    battery_mah: Battery = None,
    url: UrlOption = None,
) -> None:
    """Change the details that are given."""
    from noisenap.client import sensor_path

    connect(url).request("PATCH", sensor_path(sensor_id), json=_details(context))
    progress(f'Changed "{sensor_id}".')


@group.command("list")
def list_(
    tag: Annotated[str | None, typer.Option(help="Only sensors with this tag.")] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the sensors, with their state."""
    sensors = list(connect(url).items("/sensors", tag=tag, limit=10_000))
    if as_json:
        print_json({"sensors": sensors})
    elif sensors:
        print_table(["Sensor", *_summary(sensors[0])], ([one["id"], *_summary(one).values()] for one in sensors))
    else:
        progress("There are no such sensors. `noisenap flash ID` or `noisenap sensor add ID` adds one.")


@group.command()
def show(sensor_id: SensorArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show a sensor's details and health."""
    from noisenap.client import sensor_path

    client = connect(url)
    sensor = client.get(sensor_path(sensor_id))
    health = sensor["health"] = client.get(sensor_path(sensor_id, "/health"))
    if as_json:
        print_json(sensor)
        return
    rows = _summary(sensor) | {
        "Place": sensor["place"],
        "Time zone": sensor["timezone"],
        "Holidays": sensor["holidays"],
        "Limits, dB": ", ".join(f"{name} {level:g}" for name, level in sensor["limits"].items()) or None,
        "Next check-in": health["expected_at"],
        "Firmware": health["firmware"],
        "Signal, dBm": health["rssi_dbm"],
        "Faults": ", ".join(health["faults"]) or None,
        "Planner": health["schedule"]["withheld"] or health["schedule"]["verdict"],
    }
    rows |= {f"Minutes {what}": health[f"{what}_minutes"] for what in ("dropped", "undated", "rejected", "conflicting")}
    print_table([sensor_id, ""], [*rows.items(), *(("Alert", alert["message"]) for alert in health["alerts"])])


@group.command()
def rotate(sensor_id: SensorArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Issue a new broker password. The old one stops working, so the sensor must be given the new one."""
    from noisenap.client import sensor_path

    credentials = connect(url).request("POST", sensor_path(sensor_id, "/credentials"))
    (print_json if as_json else _print_credentials)(credentials)


@group.command()
def revoke(sensor_id: SensorArgument, url: UrlOption = None) -> None:
    """Shut a sensor out of the broker. Its readings stay."""
    from noisenap.client import sensor_path

    connect(url).request("DELETE", sensor_path(sensor_id, "/credentials"))
    progress(f'Revoked "{sensor_id}". Flashing it again, or `noisenap sensor rotate`, admits it again.')


@group.command()
def delete(
    sensor_id: SensorArgument,
    with_readings: Annotated[bool, typer.Option("--with-readings", help="Destroy its readings too.")] = False,
    url: UrlOption = None,
) -> None:
    """Remove a sensor for good."""
    from noisenap.client import sensor_path

    connect(url).request("DELETE", sensor_path(sensor_id), params={"with_readings": with_readings})
    progress(f'Deleted "{sensor_id}".')


def _details(context: typer.Context) -> dict[str, Any]:
    """The options that were given and that describe the sensor, which are named as the API's fields."""
    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    details = {name: value for name, value in given.items() if name not in ("sensor_id", "url", "as_json")}
    if "limits" in details:
        from noisenap_analysis.indicators.limits import parse_limits

        details["limits"] = {limit.indicator: limit.db for limit in parse_limits(details["limits"])}
    return details


def _summary(sensor: dict[str, Any]) -> dict[str, Any]:
    health = sensor["health"]
    day = health["schedule"]["latest_day"]
    estimate = f" (estimate, {day['lden_low']:.1f} to {day['lden_high']:.1f})" if day and day["estimated"] else ""
    return {
        "Name": sensor["name"],
        "State": health["state"],
        "Last heard": health["seen_at"],
        "Last hour, dB": health["latest_hour"] and health["latest_hour"]["leq"],
        "Last day's Lden, dB": day and f"{day['lden']:.1f}{estimate}",
        "Hours awake": health["schedule"]["hours_awake"],
        "Battery, V": health["battery_v"] and f"{health['battery_v']:.2f}",
        "Alerts": len(health["alerts"]),
    }


def _print_credentials(credentials: dict[str, str]) -> None:
    print(f"MQTT user and client id: {credentials['username']}\nMQTT password (shown once): {credentials['password']}")
