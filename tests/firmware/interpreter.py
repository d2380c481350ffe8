"""The firmware on the real MicroPython interpreter with a 150 KB heap."""

import json
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path

import mpy_cross

from noisenap.updates import compile_firmware
from tests.firmware.peer import SETTINGS, dns_answer, ntp_answer
from tests.programs import program

HERE = Path(__file__).parent
DEFAULTS = {
    "seed": 1,
    "heap_kb": 150,
    "tls_buffers": [],
    "crystal_ppm": 30,
    "sleep_ppm": 20_000,
    "poll_ms": 60_000,
    "volts": [[0, 3.9]],
    "program_blocks": 20,
    "real_tcp": False,
    "interrupt_at": None,
    "hang_at": None,
}


def command(*arguments, heap_kb=150):
    return [program("micropython"), "-X", f"heapsize={heap_kb}K", *map(str, arguments)]


@cache
def compiled():
    """The bytecode that boards are given, and the fakes' too. Compiling on the spot would litter the heap."""
    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name)
    for file in compile_firmware().files:
        if file.platform is None:
            (root / file.path).parent.mkdir(parents=True, exist_ok=True)
            (root / file.path).write_bytes(file.content)
    (root / "fakes").mkdir()
    for fake in (HERE / "fakes").glob("*.py"):
        assert mpy_cross.run("-s", fake.name, "-o", f"{root}/fakes/{fake.stem}.mpy", str(fake)).wait() == 0
    return folder


def environment(fakes):
    """Scripts without the fakes reach the flash chip as `fakes.flash`."""
    root = compiled().name
    return {"TZ": "UTC", "MICROPYPATH": ":".join([f"{root}/fakes"] * fakes + [root, ".frozen"])}


def run_script(name, *arguments, cwd=None):
    """The JSON that a script in scripts/ prints last."""
    done = subprocess.run(
        command(HERE / "scripts" / name, *arguments), env=environment(False), cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def true_start(minute, level):
    """The second at which the fake meter really began the reading that is stored for a minute."""
    spelled = round((level[0] - 20) * 10) + 1000 * round((level[1] - level[0]) * 10)
    return minute + (spelled - minute + 250_000) % 500_000 - 250_000


class Life:
    """A sensor's life on the fakes. `log` maps each kind of event to its (true second, text) pairs.

    `each_join` is called whenever the sensor tries the WiFi. It may change the peer, or return True to end the life.
    `cuts` are [second, seconds without power, flash writes to wait for].
    """

    def __init__(self, board, peer, start, end, each_join=lambda: False, level_at=None, settings=(), cuts=(), **config):
        self.peer, self.each_join, self.level_at = peer, each_join, level_at
        self._cuts = [*cuts, [end + 1, 0, 0]]
        self.log = defaultdict(list)
        settings = {**SETTINGS, "ca_file": "ca.der", "flashed_at": start - 3600, **dict(settings)}
        given = {"board": board, "start": start, "end": end, "settings": settings, "ask_levels": bool(level_at)}
        config = DEFAULTS | given | config
        arguments = command("-m", "live", heap_kb=config["heap_kb"])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(arguments, env=environment(True), text=True, **pipes) as process:
            try:
                print(json.dumps(config), file=process.stdin, flush=True)
                self._serve(process)
            except BaseException:
                process.kill()
                raise
        assert process.returncode == 0
        assert not self.log["complaint"], self.log["complaint"][0]
        assert "watchdog" not in [cause for _, cause in self.log["down"]], "the watchdog fired"

    @property
    def measured(self):
        return [int(second) for _, second in self.log["minute"]]

    def _serve(self, process):
        for line in process.stdout:
            verb, _, rest = line.rstrip("\n").partition(" ")
            true_ms, _, text = rest.partition(" ")
            assert verb != "?tcp" or " " not in text, f"it ran out of heap in the middle of a line: {line[-100:]}"
            assert true_ms.isdigit(), line + process.communicate("end\n")[0]
            if verb[0] == "?":
                self.peer.now = int(true_ms) // 1000
                print(self._answer(verb[1:], int(true_ms), text), file=process.stdin, flush=True)
            else:
                self.log[verb].append((int(true_ms) // 1000, text))

    def _answer(self, verb, true_ms, text):
        peer = self.peer
        if verb == "cut":
            return json.dumps(self._cuts.pop(0))
        if verb == "level":
            return self.level_at(int(text))
        if verb == "wifi":
            return "end" if self.each_join() else "up" * peer.wifi
        if verb == "open":
            assert text == "127.0.0.1:8883"
            peer.open()
            return {True: "open", False: "refused", None: ""}[peer.broker]
        if verb == "tcp":
            answer = peer.hear(bytes.fromhex(text))
            return "closed" if answer is None else answer.hex()
        port, question = text.split(":")
        if port == "53":
            return "" if peer.broker is None else dns_answer(bytes.fromhex(question)).hex()
        if not peer.ntp:
            return ""
        self.log["ntp"].append((peer.now, ""))
        return ntp_answer(bytes.fromhex(question), true_ms + 20 + peer.ntp_error_s * 1000).hex()
