"""What the viper A-weighting costs on an emulated Cortex-M0+, and whether 32-bit words give the exact result.

Needs node and npm, which fetches rp2040js into a temporary folder. The count leaves out the I2S driver's own copying.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import mpy_cross
import numpy as np

from noisenap_firmware.meters import a_weighting

CLOCK_HZ = 125_000_000
BUDGET = 0.5
FULL_SCALE = 2**23 - 1
# `push {r1-r7, lr}`, with which every viper function for Thumb begins.
PROLOGUE = b"\xfe\xb5"


def machine_code(folder: Path) -> bytes:
    """The compiled file from the kernel's first instruction on."""
    compiled = folder / "kernel.mpy"
    if mpy_cross.run("-march=armv6m", "-o", str(compiled), a_weighting.__file__).wait():
        raise SystemExit("mpy-cross failed")
    content = compiled.read_bytes()
    return content[content.index(PROLOGUE) :]


def signals() -> dict[str, np.ndarray]:
    """Blocks of I2S words."""
    noise = np.random.default_rng(0).normal(size=10 * a_weighting.BLOCK_SAMPLES)
    samples = {f"White noise, {db} dB": noise * 297_286 * 10 ** ((db - 94) / 20) for db in (35, 70, 110)}
    samples["Full-scale square wave, 2.4 kHz"] = np.where(np.arange(len(noise)) // 10 % 2, FULL_SCALE, -FULL_SCALE)
    return {
        name: (each.clip(-FULL_SCALE, FULL_SCALE).astype(np.int32) << 8).reshape(-1, a_weighting.BLOCK_SAMPLES)
        for name, each in samples.items()
    }


def exact_states(blocks: np.ndarray) -> list[list[int]]:
    """The filter's state after each block, computed in Python's unbounded integers."""
    state = a_weighting.new_state()
    states = []
    for block in blocks.tolist():
        a_weighting.weigh(block, len(block), state)
        states.append(state.tolist())
    return states


def main() -> None:
    """Print the table, and fail if the budget is exceeded or a result differs."""
    passed = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["npm", "install", "--silent", "--prefix", name, "rp2040js@1.4.3"], check=True)
        script = shutil.copy(Path(__file__).with_suffix(".cjs"), folder)
        job = {"code": machine_code(folder).hex(), "state": a_weighting.new_state().tolist()}
        print("| Signal | Cycles a sample | Share of 125 MHz at 48 kHz | Same as exact integers |\n|---|---|---|---|")
        for label, blocks in signals().items():
            request = json.dumps({**job, "blocks": blocks.tolist()})
            result = json.loads(subprocess.check_output(["node", script], input=request, text=True))
            cycles = result["cycles"] / blocks.size
            share = cycles * a_weighting.RATE_HZ / CLOCK_HZ
            exact = result["states"] == exact_states(blocks)
            passed &= exact and share <= BUDGET
            print(f"| {label} | {cycles:.0f} | {share:.1%} | {'yes' if exact else 'NO'} |")
    if not passed:
        raise SystemExit("The kernel is over its budget or wrong")


if __name__ == "__main__":
    main()
