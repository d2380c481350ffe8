"""The `noisenap` command. Each module in `commands` adds its own `app`, and imports what it needs only when run."""

import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from noisenap.cli import commands
from noisenap_analysis.errors import InputError


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"noisenap {version('noisenap')}")
        raise typer.Exit


def _common_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def build_app() -> typer.Typer:
    """The whole command tree."""
    app = typer.Typer(
        help="Noise monitoring with sensors that sleep most of the day.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # rich's help alone would take longer to load than everything else
        pretty_exceptions_enable=False,  # its tracebacks print local variables, tokens among them
    )
    app.callback()(_common_options)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    """Run the command line. A user's mistake ends with one message and no traceback."""
    # Our matrices are small, so on a busy machine BLAS threads mostly wait for each other. Children inherit this.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        build_app()(prog_name="noisenap")
    except (InputError, OSError) as error:
        print(f"noisenap: {error}", file=sys.stderr)
        sys.exit(1)
