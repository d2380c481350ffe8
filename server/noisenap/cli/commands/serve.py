"""`noisenap serve`."""

import contextlib
import signal
from pathlib import Path
from typing import Annotated

import typer

from noisenap.cli.output import progress

app = typer.Typer()

DataDirOption = Annotated[Path | None, typer.Option(help="Where data is kept.  [default: noisenap-data]")]


@app.command()
def serve(
    data_dir: DataDirOption = None,
    http_port: Annotated[int | None, typer.Option(help="For the API and the dashboard.  [default: 8000]")] = None,
    mqtt_port: Annotated[int | None, typer.Option(help="The embedded broker's, on loopback.  [default: 1883]")] = None,
    public_host: Annotated[
        str | None, typer.Option(help="The name by which sensors reach this machine. Opens the broker's TLS port.")
    ] = None,
    tls_port: Annotated[int | None, typer.Option(help="For sensors.  [default: 8883]")] = None,
    role: Annotated[list[str] | None, typer.Option(help="Run only this role; may be repeated.")] = None,
) -> None:
    """Run the server: API, dashboard, ingest, planner and alerts.

    It uses SQLite and an embedded broker, unless NOISENAP_DATABASE_URL and NOISENAP_MQTT_URL name others.
    """
    from noisenap.client import TOKEN_FILE
    from noisenap.serve import Server
    from noisenap.settings import load_settings
    from noisenap.telemetry import configure_logs

    settings = load_settings(
        data_dir=data_dir, http_port=http_port, mqtt_port=mqtt_port, public_host=public_host, tls_port=tls_port
    )
    configure_logs(settings.log_level, "supervisor")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), Server(settings, roles=role or ()) as server:
        progress(f"noisenap is running: {', '.join(server.roles)}")
        if "api" in server.roles:
            progress(f"Dashboard and API: {settings.http_url}")
        if settings.public_host:
            progress(f"Sensors connect to {settings.public_host}:{settings.tls_port}, with TLS")
        elif "broker" in server.roles:
            progress("The broker is on loopback only; give --public-host to let sensors reach it")
        if server.new_admin_token:
            progress(f"The first admin token is in {settings.data_dir / TOKEN_FILE}")
        server.supervise()
