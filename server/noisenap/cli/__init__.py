"""The `noisenap` command. Each module in `commands` adds its own `app`, and imports what it needs only when run."""

import importlib
import os
import pkgutil
import sys

import typer

from noisenap.cli import commands
from noisenap_analysis.errors import InputError


def build_app() -> typer.Typer:
    """The whole command tree."""
    app = typer.Typer(
        help="Noise monitoring with sensors that sleep most of the day.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # rich's help alone would take longer to load than everything else
        pretty_exceptions_enable=False,  # its tracebacks print local variables, tokens among them
    )
    app.callback()(lambda: None)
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
