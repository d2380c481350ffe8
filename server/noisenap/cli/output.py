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
    """Cells are plain text, None a dash and floats to one decimal. They wrap between words, and are never cut short."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    cells = [[_text(cell) for cell in row] for row in rows]
    columns = ["\n".join(column) for column in zip(headings, *cells, strict=True)]
    least = [max(map(cell_len, column.split()), default=0) for column in columns]
    widths = [max(map(cell_len, column.split("\n"))) for column in columns]
    padding = int(sum(least) + 3 * len(columns) - 1 <= console.width)
    gaps = (2 * padding + 1) * len(columns) - 1
    while sum(widths) + gaps > console.width and widths != least:
        widths[max(range(len(widths)), key=lambda index: widths[index] - least[index])] -= 1

    sized = (Column(heading, width=width) for heading, width in zip(headings, widths, strict=True))
    table = Table(*sized, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, padding))
    for row in cells:
        table.add_row(*row)
    if title:
        console.print(title, style="table.title")
    # What still does not fit is left for the terminal to wrap.
    console.width = max(console.width, sum(widths) + gaps)
    console.print(table)


def _text(cell: Any) -> str:
    return "-" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell)
