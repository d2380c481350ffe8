"""Run every benchmark, or those named, each in a fresh process: `python -m benchmarks [NAME ...]`."""

import subprocess
import sys
from pathlib import Path

found = [path.stem for path in sorted(Path(__file__).parent.glob("[a-z]*.py")) if "\ndef main(" in path.read_text()]
failed = []
for name in sys.argv[1:] or found:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
