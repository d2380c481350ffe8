"""The studies' figures, as PNG files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from noisenap_analysis.studies.calibration import Calibration
from noisenap_analysis.studies.noise import NoiseStudy
from noisenap_analysis.studies.selectors import STEPS, SWEEPS, MethodResults

_DPI = 90
_SWEEP_LABELS = ("Selecting threshold", "Rejecting threshold", "Training share")


def draw_noise_study(study: NoiseStudy, folder: Path) -> None:
    """The histogram under the day types' curves, the GA's progress, and the calibration's ranks."""
    edges_h = np.linspace(0, 24, len(study.times_chosen) + 1)
    figure = Figure((8, 5), layout="constrained")
    curves, histogram = figure.subplots(2, sharex=True)
    for day_type, curve_db in study.day_type_curves_db.items():
        curves.stairs(curve_db, edges_h, baseline=None, label=day_type, linewidth=2)
    curves.set(ylabel="Leq (dB)", title=f"{study.training_days} days from {study.first_day}")
    curves.legend()
    histogram.bar(edges_h[:-1], study.times_chosen, edges_h[1], align="edge", color="grey", edgecolor="white")
    histogram.set(xlabel="Hour", ylabel=f"Chosen, of {study.runs} runs", xticks=range(0, 25, 2), xlim=(0, 24))
    figure.savefig(folder / "blocks.png", dpi=_DPI)

    figure = Figure((6, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(study.mean_history)
    axes.set(xlabel="Generation", ylabel="Mean best fitness", title=str(study.setting))
    figure.savefig(folder / "convergence.png", dpi=_DPI)

    if study.calibration:
        _calibration_figure(study.calibration).savefig(folder / "calibration.png", dpi=_DPI)


def draw_selector_study(study: Mapping[str, Mapping[str, MethodResults]], folder: Path) -> None:
    """For each table, the error before and after selection, and the share kept, along each sweep."""
    for name, methods in study.items():
        figure = Figure((10, 5), layout="constrained")
        panels = figure.subplots(2, len(SWEEPS), sharex=True, sharey="row")
        for (errors, kept), sweep, label in zip(panels.T, SWEEPS, _SWEEP_LABELS, strict=True):
            before = next(iter(methods.values())).sweeps[sweep]
            errors.plot(STEPS, [100 * result.error_before for result in before], "k--", label="before")
            for (method, results), marker in zip(methods.items(), "os^v+x", strict=True):
                line = {"marker": marker, "fillstyle": "none", "linewidth": 1, "label": method}
                errors.plot(STEPS, [100 * result.error_after for result in results.sweeps[sweep]], **line)
                kept.plot(STEPS, [100 * result.kept for result in results.sweeps[sweep]], **line)
            kept.set(xlabel=label)
        panels[0, 0].set(ylabel="Held-out error (%)")
        panels[1, 0].set(ylabel="Columns kept (%)")
        figure.legend(handles=panels[0, 0].lines, loc="outside right center")
        figure.suptitle(name, parse_math=False)
        figure.savefig(folder / f"{name}.png", dpi=_DPI)


def _calibration_figure(calibration: Calibration) -> Figure:
    ranks = {
        ((setting.mutation, setting.mutations), (setting.crossover, setting.p_crossover)): ranked.mean_rank
        for ranked in calibration.ranking
        for setting in [ranked.setting]
    }
    rows, columns = (sorted(set(keys)) for keys in zip(*ranks, strict=True))
    figure = Figure((8, 3.5), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow([[ranks[row, column] for column in columns] for row in rows], cmap="viridis_r", aspect="auto")
    axes.set_xticks(range(len(columns)), [f"{name}\n{probability:g}" for name, probability in columns])
    axes.set_yticks(range(len(rows)), [f"{name} {mutations:g}/N" for name, mutations in rows])
    figure.colorbar(image, label="Mean Friedman rank (1 is best)")
    return figure
