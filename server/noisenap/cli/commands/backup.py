"""`noisenap backup`, `restore` and `resend`. They open the database themselves, as `serve` does."""

import shutil
import sys
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noisenap.cli.commands.serve import DataDirOption
from noisenap.cli.output import JsonOption, print_json, progress

if TYPE_CHECKING:
    from noisenap.store import Site

app = typer.Typer()

_PIPE = Path("-")


@app.command()
def backup(
    file: Annotated[
        Path, typer.Argument(help="A new file, or - for standard output. Keep it private: it holds the CA's key.")
    ],
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy all that the server holds into one file, while it runs."""
    from noisenap.backup import back_up

    site = _site(data_dir)
    if file == _PIPE:
        with _scratch_file(site) as scratch:
            contents = back_up(site, scratch)
            with scratch.open("rb") as whole:
                shutil.copyfileobj(whole, sys.stdout.buffer)
        return progress(f"Copied {site.database.name}: {contents}.")
    contents = back_up(site, file)
    if as_json:
        return print_json(asdict(contents))
    # A job that lacks the server's settings may find a pilot's old database, and must not pass for a good backup.
    print(f"Copied {site.database.name} to {file}: {contents}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A backup, or a pilot's noisenap.db, or - for standard input.")],
    replace: Annotated[bool, typer.Option("--replace", help="Set aside what the database holds now.")] = False,
    data_dir: DataDirOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load a backup into a stopped server, or move a pilot to PostgreSQL.

    Sensors then resend the readings that came after it.
    """
    from noisenap import backup

    site = _site(data_dir)
    with _scratch_file(site) as scratch:
        if file == _PIPE:
            with scratch.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        contents, set_aside = backup.restore(site, scratch if file == _PIPE else file, replace)
    if as_json:
        return print_json({**asdict(contents), "file": file, "set_aside": set_aside})
    print(f"Restored into {site.database.name}: {contents}.")
    if set_aside:
        print(f"What the database held before is in {set_aside}.")
    print("Start the server. As each sensor checks in, it is asked for its later readings.")


@app.command()
def resend(data_dir: DataDirOption = None, as_json: JsonOption = False) -> None:
    """Have sensors resend what a database lacks that other tools restored. Run it before starting the server."""
    from noisenap.backup import prepare_resends

    sensors = prepare_resends(_site(data_dir))
    if as_json:
        return print_json({"sensors": sensors})
    print(f"Start the server. As each of its {sensors} sensors checks in, it is asked for its later readings.")


@contextmanager
def _scratch_file(site: "Site") -> Generator[Path]:
    with tempfile.TemporaryDirectory(dir=site.settings.data_dir, prefix=".pipe-") as folder:
        yield Path(folder, "backup")


def _site(data_dir: Path | None) -> "Site":
    from noisenap.serve.checks import check_settings
    from noisenap.settings import load_settings
    from noisenap.store import Site

    site = Site.open(load_settings(data_dir=data_dir))
    check_settings(site, roles=())
    return site
