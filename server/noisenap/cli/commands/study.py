"""`noisenap study`: the experiments of the two papers that the searches come from."""

import json
from dataclasses import asdict
from datetime import datetime
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

import typer

from noisenap.cli.files import FileOptions, LevelFileArgument, with_file_options
from noisenap.cli.output import JsonOption, print_json, print_table, progress

if TYPE_CHECKING:
    from noisenap_analysis.studies.calibration import Calibration
    from noisenap_analysis.studies.noise import NoiseStudy
    from noisenap_analysis.studies.selectors import MethodResults

app = typer.Typer()
study = typer.Typer(help="Repeat the published experiments on your data.", no_args_is_help=True)
app.add_typer(study, name="study")

Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same results with any number of workers.")]
Workers = Annotated[int, typer.Option(help="Processes to use; -1 is every core.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Out = Annotated[Path, typer.Option(metavar="FOLDER", help="Where the figures and results.json go.")]


@study.command()
@with_file_options
def noise(
    file: LevelFileArgument,
    reading: FileOptions,
    holidays: Annotated[str | None, typer.Option(help="Public holidays, such as IE or ES-CT.")] = None,
    first: Annotated[datetime | None, typer.Option("--from", formats=["%Y-%m-%d"], help="The first day.")] = None,
    days: Annotated[int, typer.Option(min=7, help="Complete days to train on; the next 56 are the unseen ones.")] = 64,
    block_minutes: Annotated[int | None, typer.Option(min=1, help="By default 30, or the file's step.")] = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs of the final study.")] = 100,
    calibration_runs: Annotated[int, typer.Option(min=0, help="Runs of each setting; 0 takes the paper's.")] = 30,
    seed: Seed = 0,
    workers: Workers = -1,
    cluster: Cluster = None,
    out: Out = Path("noise-study"),
    as_json: JsonOption = False,
) -> None:
    """Calibrate the noise paper's GA over 72 settings, then count the blocks that 100 runs choose."""
    from noisenap_analysis.series import Calendar
    from noisenap_analysis.studies.figures import draw_noise_study
    from noisenap_analysis.studies.noise import instance, noise_study

    site = instance(reading.read(file).series, Calendar(holidays), first and first.date(), days, block_minutes)
    if not holidays:
        progress("Without --holidays, only Sundays count as holidays.")
    out.mkdir(parents=True, exist_ok=True)
    result = noise_study(site, runs, calibration_runs, seed, workers, cluster, progress)
    draw_noise_study(result, out)
    _save(asdict(result), out)
    if as_json:
        print_json(asdict(result))
        return
    if result.calibration:
        _print_calibration(result.calibration)
    _print_final_study(result)


@study.command()
def selectors(
    paths: Annotated[list[Path], typer.Argument(help="Tables with the class in the last column, or their folder.")],
    repeats: Annotated[int, typer.Option(min=1, help="Random splits at every point of every sweep.")] = 10,
    seed: Seed = 0,
    workers: Workers = -1,
    cluster: Cluster = None,
    out: Out = Path("selector-study"),
    as_json: JsonOption = False,
) -> None:
    """Compare the six selectors while the filter's thresholds and the training share run from 0.1 to 0.9."""
    from noisenap_analysis.studies.figures import draw_selector_study
    from noisenap_analysis.studies.selectors import STEPS, read_tables, selector_study

    tables = read_tables(paths)
    for name, table in tables.items():
        for note in table.notes:
            progress(f"{name}: {note}")
    out.mkdir(parents=True, exist_ok=True)
    progress(f"Running six methods on {len(tables)} tables, {repeats} times.")
    result = selector_study(tables, repeats, seed, workers, cluster)
    draw_selector_study(result, out)
    by_table = {name: {method: asdict(found) for method, found in methods.items()} for name, methods in result.items()}
    document = {"repeats": repeats, "steps": STEPS, "tables": by_table}
    _save(document, out)
    if as_json:
        print_json(document)
    else:
        _print_selectors(result)


def _save(document: dict[str, Any], out: Path) -> None:
    (out / "results.json").write_text(json.dumps({"version": 1, **document}, default=str))
    progress(f"Figures and results.json are in {out}.")


def _print_calibration(calibration: "Calibration") -> None:
    print_table(
        ["Place", "Crossover, pC, mutation, pM", "Mean rank", "Median fitness"],
        [
            (place, ranked.setting, ranked.mean_rank, f"{ranked.median_fitness:.6f}")
            for place, ranked in enumerate(calibration.ranking[:10], 1)
        ],
        f"The best of {len(calibration.ranking)} settings, {calibration.runs} runs each",
    )
    pairs = zip(combinations((1, 2, 3), 2), calibration.wilcoxon_p, strict=True)
    print(f"Shapiro-Wilk: {calibration.not_normal} of {len(calibration.ranking)} settings are not normal (p < 0.01).")
    print(f"Friedman: p = {calibration.friedman_p:.2g}.")
    print("Wilcoxon:", "; ".join(f"places {one} and {other}, p = {p:.2g}" for (one, other), p in pairs), end=".\n\n")


def _print_final_study(result: "NoiseStudy") -> None:
    outcomes = {"Best": result.best, "Median": result.median, "Worst": result.worst, "All blocks": result.all_blocks}
    print_table(
        ["Run", "Fitness", "Blocks", f"Accuracy, {result.training_days} training days", f"{result.unseen_days} unseen"],
        [
            (name, run.fitness and f"{run.fitness:.6f}", len(run.blocks), *map(_percent, accuracies))
            for name, run in outcomes.items()
            for accuracies in [(run.training_accuracy, run.unseen_accuracy)]
        ],
        f"{result.runs} runs of ({result.setting})",
    )
    print(f"Mean fitness {result.mean_fitness:.3f}, standard deviation {result.fitness_deviation:.3f}.")
    if result.mean_unseen_accuracy is not None:
        print(f"Mean accuracy on unseen days: {result.mean_unseen_accuracy:.1%}.")
    print("\nRuns that chose each block")
    for block, times in enumerate(result.times_chosen):
        hour, minute = divmod(block * result.block_minutes, 60)
        print(f" {hour:02}:{minute:02} {times:4} {'#' * round(50 * times / result.runs)}".rstrip())


def _print_selectors(result: "dict[str, dict[str, MethodResults]]") -> None:
    methods = list(next(iter(result.values())))
    views = {
        "Correlation filter": lambda found: [found.filter],
        "Correlation filter, mean of all three sweeps": lambda found: [r for rs in found.sweeps.values() for r in rs],
        "5 nearest neighbours as the objective": lambda found: [found.neighbours],
    }
    for title, view in views.items():
        rows = []
        for label, names in [*((name, [name]) for name in result), ("Mean", list(result))]:
            cells = [[point for name in names for point in view(result[name][method])] for method in methods]
            after = [f"{fmean(p.error_after for p in cell):.1%} ({fmean(p.kept for p in cell):.0%})" for cell in cells]
            rows.append([label, _percent(fmean(point.error_before for point in cells[0])), *after])
        print_table(["Table", "Before", *methods], rows, f"{title}: held-out error (columns kept)")
        print()


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"
