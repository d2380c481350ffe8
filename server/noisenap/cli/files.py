"""The options of every command that reads a level file."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from noisenap.cli.output import progress

if TYPE_CHECKING:
    from noisenap_analysis.files import LevelFile

LevelFileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="Levels as CSV, TSV or xlsx.")]


@dataclass(frozen=True)
class FileOptions:
    """How to read a level file. A command gets one by having a parameter `reading` and `@with_file_options`."""

    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="The site's zone, such as Europe/Madrid.")] = None
    time_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Heading or number of the times; join several as Date+Time.")
    ] = None
    level_column: Annotated[str | None, typer.Option(metavar="COLUMN", help="Heading or number of the LAeq.")] = None
    sensor: Annotated[str | None, typer.Option(metavar="NAME", help="Which sensor of a many-sensor file.")] = None
    sensor_column: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that names sensors.")] = None
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Which sheet of a workbook.")] = None
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="Whether 01/02/2024 is in February or January.")
    ] = None
    stamps: Annotated[
        Literal["start", "middle", "end"] | None,
        typer.Option(help="What part of its interval a stamp marks. Default: the start, or what the meter does."),
    ] = None
    step: Annotated[int | None, typer.Option(metavar="SECONDS", help="How long each level lasted.")] = None

    def read(self, path: Path, *, timezone: str | None = None, expected_step: int | None = None) -> "LevelFile":
        """Read the file, and say on standard error what was taken. `timezone` applies if the user gave none."""
        from noisenap_analysis.files import ReadOptions, read_levels

        chosen = {**vars(self), "timezone": self.timezone or timezone, "expected_step": expected_step}
        found = read_levels(path, ReadOptions(**chosen))
        for sentence in found.describe():
            progress(sentence)
        return found


def with_file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show the command's parameter `reading` to Typer as one option for each field of FileOptions."""
    options = inspect.signature(FileOptions).parameters
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    parameters = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in (*own, *options.values())]

    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        reading = FileOptions(**{name: arguments.pop(name) for name in options})
        return command(reading=reading, **arguments)

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
