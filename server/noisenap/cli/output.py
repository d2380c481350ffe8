"""What commands print: results on standard output, progress on standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def print_json(result: Any) -> None:
    """Strict JSON: a missing figure must already be None."""
    print(json.dumps(result, indent=2, allow_nan=False, default=str), flush=True)


def progress(message: str) -> None:
    """Say what is happening, out of the way of the result."""
    print(message, file=sys.stderr, flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    """Cells are shown as plain text, None as a dash and floats to one decimal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*headings, title=title, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(
            *("-" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)
