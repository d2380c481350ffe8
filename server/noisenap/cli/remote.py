"""What commands on a server share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from noisenap.client import Client

UrlOption = Annotated[
    str | None,
    typer.Option(
        "--url", envvar="NOISENAP_URL", help="The server; by default the one started here. NOISENAP_TOKEN is its token."
    ),
]
SensorArgument = Annotated[str, typer.Argument(metavar="ID", help="The sensor's id.")]


def connect(url: str | None) -> "Client":
    """A client of that server."""
    from noisenap.client import Client

    return Client.find(url)
