"""`noisenap report`."""

from email.message import Message
from pathlib import Path
from typing import Annotated

import typer

from noisenap.cli.output import JsonOption, print_json, progress
from noisenap.cli.remote import UrlOption, connect

app = typer.Typer()


@app.command()
def report(
    sensor_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Default: every sensor.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only sensors with this tag.")] = None,
    since: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="A local date. Default: 30 days before --to.")
    ] = None,
    until: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="The date to stop before. Default: after the last level.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The file to write. Default: named for its subject and dates.")
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write one self-contained, printable HTML report for a sensor or the campus."""
    from noisenap_analysis.errors import InputError

    if out and as_json:
        raise InputError("--json prints the figures and --out writes the page; give one of them", "out")
    if out and out.suffix.lower() == ".pdf":
        raise InputError("the report is HTML; name a file ending in .html, and print it to PDF from a browser", "out")
    params = {"sensor": sensor_ids, "tag": tag, "from": since, "to": until}
    if as_json:
        return print_json(connect(url).get("/report", **params, format="json"))
    with connect(url).stream("GET", "/report", params=params) as response:
        page, disposition = response.read(), Message()
        disposition["Content-Disposition"] = response.headers["Content-Disposition"]
    out = out or Path(Path(disposition.get_filename("noise.html")).name)
    out.write_bytes(page)
    progress(f"Wrote {out}.")
