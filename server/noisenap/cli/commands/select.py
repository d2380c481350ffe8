"""`noisenap select`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from noisenap.cli.output import JsonOption, print_json, progress

app = typer.Typer()


@app.command()
def select(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV or xlsx table with a row of headings.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column of classes, by heading or number.")],
    method: Annotated[str, typer.Option(help="ga, pso, abc, bbbc, hill or cluster.")] = "ga",
    seed: Annotated[int, typer.Option(min=0, help="Decides the split and the search.")] = 0,
    max_columns: Annotated[int | None, typer.Option(min=1, help="Choose at most this many.")] = None,
    keep: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Always choose it; repeatable.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Never use it; repeatable.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet; by default its largest.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Choose the columns that best predict a class, and give the held-out error before and after."""
    from noisenap_analysis.errors import InputError
    from noisenap_analysis.files import read_table
    from noisenap_analysis.selectors.columns import labelled
    from noisenap_analysis.selectors.holdout import MAX_SEARCH_COLUMNS, MAX_SEARCH_ROWS, Holdout

    cells = read_table(table, sheet=sheet)
    columns = labelled(cells, cells.index(target, "target"), [cells.index(name, "ignore") for name in ignore or ()])
    for note in columns.notes:
        progress(note)
    kept = []
    for name in keep or ():
        if (index := cells.index(name, "keep")) not in columns.indexes:
            raise InputError(f'"{name}" cannot be kept: it is the target, ignored or left out', "keep")
        kept.append(columns.indexes.index(index))
    holdout = Holdout(columns, seed)
    if len(holdout.training) > MAX_SEARCH_ROWS:
        progress(f"Searching on a stratified sample of {MAX_SEARCH_ROWS:,} training rows.")
    if len(columns.names) > MAX_SEARCH_COLUMNS:
        progress("The table is wide, so only the columns most related to the target on their own are searched.")
    mask = holdout.by_neighbours(method, max_columns, kept, threads=os.cpu_count() or 1)
    selected = [name for _, name, chosen in sorted(zip(columns.indexes, columns.names, mask, strict=True)) if chosen]
    before, after, rows = holdout.error(), holdout.error(mask), len(holdout.held_out)
    if as_json:
        errors = {"error_before": before, "error_after": after}
        print_json({"selected": selected, **errors, "held_out_rows": rows, "notes": columns.notes})
    else:
        print(f"Chose {len(selected)} of {len(mask)} columns:", *selected, sep="\n  ")
        print(f"Error of 5 nearest neighbours on {rows:,} held-out rows: {before:.1%} before, {after:.1%} after.")
