"""The demo and both studies, each once and whole, on every core. The baseline is their own CPU time."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import PLACE

DATA = Path(__file__).parents[2] / "shared/data"


def _cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    """Print the table."""
    site = DATA / "noise/barcelona__1192-gracia.csv"
    with tempfile.TemporaryDirectory() as folder:
        cases: dict[str, list[str | Path]] = {"demo": ["demo", "--exit"]}
        if DATA.exists():
            cases["study noise"] = ["study", "noise", site, *PLACE, "--from", "2018-02-22", "--out", folder]
            cases["study selectors"] = ["study", "selectors", DATA / "uci", "--out", folder]
        print("| Command | Seconds | CPU seconds | Cores kept busy |\n|---|---|---|---|")
        for name, arguments in cases.items():
            started, cpu_before = time.perf_counter(), _cpu_s()
            subprocess.run([sys.executable, "-m", "noisenap", *arguments], check=True, capture_output=True)
            wall_s, cpu_s = time.perf_counter() - started, _cpu_s() - cpu_before
            print(f"| `{name}` | {wall_s:.0f} | {cpu_s:.0f} | {cpu_s / wall_s:.1f} |", flush=True)


if __name__ == "__main__":
    main()
