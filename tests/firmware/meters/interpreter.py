import subprocess
from pathlib import Path

from tests.programs import ROOT, program

BENCH = Path(__file__).parent / "bench"


def on_bench(script, *arguments):
    """What the script prints on MicroPython, with the bench's fakes in place of a board."""
    command = [program("micropython"), "-X", "heapsize=150K", BENCH / script, *arguments]
    done = subprocess.run(command, env={"MICROPYPATH": f"{BENCH}:{ROOT / 'firmware'}"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
