"""`noisenap alert`."""

import sys
from itertools import islice
from typing import Annotated

import typer

from noisenap.cli.output import JsonOption, print_json, print_table, progress
from noisenap.cli.remote import UrlOption, connect

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="See alerts, and choose who is told of them.")
app.add_typer(group, name="alert")

ChannelArgument = Annotated[int, typer.Argument(help="Its number in `noisenap alert channels`.")]


@group.command("list")
def list_(
    sensor: Annotated[str | None, typer.Option(help="Only this sensor's.")] = None,
    closed: Annotated[bool, typer.Option("--closed", help="Closed alerts too, up to the last thousand.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the open alerts, newest first."""
    found = connect(url).items("/alerts", sensor=sensor, open=not closed, limit=1000)
    alerts = list(islice(found, 1000 if closed else None))
    if as_json:
        print_json({"alerts": alerts})
    else:
        rows = ([alert[key] for key in ("sensor_id", "kind", "opened_at", "closed_at", "message")] for alert in alerts)
        print_table(["Sensor", "Kind", "Opened", "Closed", "Message"], rows)


@group.command()
def notify(
    target: Annotated[str, typer.Argument(help="A mail address or a webhook's URL; - reads it from standard input.")],
    url: UrlOption = None,
) -> None:
    """Add a channel that is told of every alert, and send it a test notice."""
    target = sys.stdin.readline().strip() if target == "-" else target
    client = connect(url)
    new = {"kind": "webhook" if "://" in target else "email", "target": target}
    channel = client.request("POST", "/alert-channels", json=new)
    client.request("POST", f"/alert-channels/{channel['id']}/test")
    progress(f"Added channel {channel['id']}. `noisenap alert channels` shows whether its test notice arrived.")


@group.command()
def channels(url: UrlOption = None, as_json: JsonOption = False) -> None:
    """List the channels, with any notices that wait for them."""
    found = list(connect(url).items("/alert-channels"))
    if as_json:
        print_json({"channels": found})
    else:
        rows = ([channel[key] for key in ("id", "kind", "target", "waiting", "last_error")] for channel in found)
        print_table(["Channel", "Kind", "Target", "Waiting", "Last error"], rows)


@group.command()
def remove(channel: ChannelArgument, url: UrlOption = None) -> None:
    """Remove a channel."""
    connect(url).request("DELETE", f"/alert-channels/{channel}")
    progress(f"Removed channel {channel}.")
