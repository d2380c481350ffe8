"""The options for a sensor's settings, which `flash` and `update settings` share."""

import functools
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from noisenap_analysis.errors import InputError

WifiOption = Annotated[
    str | None,
    typer.Option(metavar="SSID", help="The network. Its password is asked for, or read from NOISENAP_WIFI_PASSWORD."),
]
CountryOption = Annotated[str | None, typer.Option(help="The WiFi country, such as ES.")]
MeterOption = Annotated[
    str | None,
    typer.Option(
        help="pcb-artists, dnms, sen0232, analog, modbus, ics-43434, inmp441 or sph0645, "
        "then any options: modbus,baud=4800."
    ),
]
BatteryOption = Annotated[str | None, typer.Option(help="How to read the battery: pin=35,divider=2,floor_v=3.3.")]
NtpHostOption = Annotated[str | None, typer.Option(help="The time server.")]
NtpPortOption = Annotated[int | None, typer.Option(help="Its port, if not 123.")]
BrokerHostOption = Annotated[str | None, typer.Option(help="The broker's name, as its certificate has it.")]
BrokerPortOption = Annotated[int | None, typer.Option(help="The broker's TLS port.")]
CaOption = Annotated[Path | None, typer.Option(help="A PEM file with the CA that signs the broker's certificate.")]


@functools.cache
def wifi_password(ssid: str) -> str:
    """Never an option, which other users of the machine and the shell's history could read."""
    if (password := os.environ.get("NOISENAP_WIFI_PASSWORD")) is not None:
        return password
    if not sys.stdin.isatty():
        raise InputError(f'set NOISENAP_WIFI_PASSWORD to the password of "{ssid}", or to nothing if it is open')
    return typer.prompt(f'Password of "{ssid}" (none if it is open)', "", hide_input=True, show_default=False, err=True)


def ca_text(path: Path | None) -> str | None:
    """The content of the `--ca` file."""
    return path and path.read_text(errors="replace")
