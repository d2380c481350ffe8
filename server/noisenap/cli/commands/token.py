"""`noisenap token`."""

from typing import Annotated

import typer

from noisenap.cli.output import JsonOption, print_json, print_table, progress
from noisenap.cli.remote import UrlOption, connect

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Make, list and revoke API tokens.")
app.add_typer(group, name="token")


@group.command()
def add(
    name: str,
    admin: Annotated[bool, typer.Option("--admin", help="Let it change things; otherwise it only reads.")] = False,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a token and print it. It is shown this once."""
    issued = connect(url).request("POST", "/tokens", json={"name": name, "scope": "admin" if admin else "read"})
    if as_json:
        print_json(issued)
    else:
        print(issued["token"])


@group.command("list")
def list_(url: UrlOption = None, as_json: JsonOption = False) -> None:
    """List the tokens, without their secrets."""
    tokens = list(connect(url).items("/tokens"))
    if as_json:
        print_json({"tokens": tokens})
    else:
        rows = ([token[key] for key in ("name", "scope", "created_at", "revoked_at")] for token in tokens)
        print_table(["Name", "Scope", "Made", "Revoked"], rows)


@group.command()
def revoke(name: str, url: UrlOption = None) -> None:
    """Stop a token from working."""
    from noisenap.client import segment

    connect(url).request("DELETE", f"/tokens/{segment(name)}")
    progress(f'Revoked the token "{name}".')
