"""Each command that needs no server, as a whole process, on small and large generated inputs.

The baseline is the least that any script pays: starting Python and reading the same file with pandas.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.indicators import best_seconds, write_minutes

PLACE = ["--timezone", "Europe/Madrid", "--holidays", "ES-CT"]


def write_table(path: Path, rows: int, features: int) -> Path:
    """Two classes, which the first three features tell apart."""
    values = np.random.default_rng(features).normal(size=(rows, features))
    header = ",".join([*(f"x{index}" for index in range(features)), "class"])
    np.savetxt(path, np.c_[values, values[:, :3].sum(axis=1) > 0], "%.4g", ",", header=header, comments="")
    return path


def python_s(*arguments: str | Path) -> float:
    """The best of three, so a first run's compiling is left out."""
    return best_seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))


def main() -> None:
    """Print the table."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        day, weeks, decade = (write_minutes(folder / f"{days}.csv", days) for days in (1, 63, 3650))
        narrow, wide = (write_table(folder / f"{size}-wide.csv", 500, size) for size in (4, 2000))
        plan = folder / "plan.json"
        cases: list[tuple[str, list[str | Path]]] = [
            ("", ["--help"]),
            ("", ["energy"]),
            ("A day of minutes", ["indicators", day, "--json"]),
            ("Ten years", ["indicators", decade, "--json"]),
            ("Nine weeks", ["plan", weeks, *PLACE, "--out", plan]),
            ("Ten years", ["plan", decade, *PLACE]),
            ("A day", ["estimate", plan, day, "--json"]),
            ("Ten years", ["estimate", plan, decade, "--json"]),
            ("500 rows, 4 features", ["select", narrow, "--target", "class"]),
            ("500 rows, 2,000 features", ["select", wide, "--target", "class"]),
        ]
        print("| Command | Input | Seconds | pandas, only reading it | Ratio to that |\n|---|---|---|---|---|")
        for about, arguments in cases:
            files = [str(path) for path in arguments if isinstance(path, Path) and path.suffix == ".csv"]
            script = f"import pandas\nfor path in {files}: pandas.read_csv(path, index_col=0, parse_dates=True)"
            own_s, least_s = python_s("-m", "noisenap", *arguments), python_s("-c", script)
            print(f"| `{arguments[0]}` | {about} | {own_s:.2f} | {least_s:.2f} | {own_s / least_s:.1f} |", flush=True)


if __name__ == "__main__":
    main()
