"""`noisenap export`: levels from a server as a file."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from noisenap.cli.output import progress
from noisenap.cli.remote import UrlOption, connect

app = typer.Typer()


@app.command()
def export(
    sensor_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Default: every sensor.")] = None,
    since: Annotated[str | None, typer.Option("--from", metavar="TIME", help="A local date or ISO time.")] = None,
    until: Annotated[str | None, typer.Option("--to", metavar="TIME", help="The date or time to stop before.")] = None,
    step: Annotated[str | None, typer.Option(help="Such as 1m, 30m, 1h or 1d. Default: as logged.")] = None,
    form: Annotated[
        Literal["csv", "json", "parquet"] | None, typer.Option("--format", help="Default: by --out's ending, or csv.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The file to write. Default: standard output.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="As stored: no calibration offset, nothing excluded.")] = False,
    url: UrlOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
) -> None:
    """Write measured levels as CSV, JSON or Parquet."""
    from noisenap_analysis.errors import InputError

    ending = out.suffix.lower().lstrip(".") if out else ""
    if ending in ("xlsx", "xls"):
        raise InputError("export writes CSV, JSON or Parquet; a spreadsheet opens a file ending in .csv", "out")
    chosen = "json" if as_json else form or (ending if ending in ("json", "parquet") else "csv")
    if chosen == "parquet" and not out and sys.stdout.isatty():
        raise InputError("Parquet is not text; name a file with --out", "out")
    if out and not out.parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}", "out")
    params = {"sensor": sensor_ids, "from": since, "to": until, "step": step, "format": chosen, "raw": raw}
    with connect(url).stream("GET", "/export", params=params) as response:
        if out is None:
            sys.stdout.buffer.writelines(response.iter_bytes())
        elif out.exists() and not out.is_file():
            with out.open("wb") as pipe:
                pipe.writelines(response.iter_bytes())
        else:
            # A download that breaks off must not leave half a file, nor cost the one that was there.
            with tempfile.TemporaryDirectory(dir=out.parent, prefix=".noisenap-") as folder:
                with (partial := Path(folder, out.name)).open("wb") as file:
                    file.writelines(response.iter_bytes())
                partial.replace(out)
            progress(f"Wrote {out.stat().st_size:,} bytes to {out}.")
            if not _has_levels(out, chosen):
                progress("It holds no levels: none is stored for that time.")


def _has_levels(path: Path, form: str) -> bool:
    if form == "parquet":
        import pyarrow.parquet as pq

        return pq.read_metadata(path).num_rows > 0
    with path.open("rb") as file:
        file.readline()  # the headings, or JSON's opening bracket
        return file.readline().strip() not in (b"", b"]")
