"""A board's MicroPython prompt, through mpremote. Everything travels over the port, never in a process's arguments."""

import base64
import contextlib
import hashlib
import io
import json
import time
from collections.abc import Callable, Generator
from typing import Any

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from noisenap.updates.bundle import SOURCE
from noisenap_analysis.errors import InputError

_CHUNK_BYTES = 1536
_SPARE_BYTES = 8192
_INTERRUPT = b"\x03"

# A watchdog that the firmware started outlives it, and a Pico's cannot be stopped. Other machines may have none.
_KEEP_ALIVE = """
import binascii, json, machine, sys
try:
    _watchdog = machine.WDT(timeout=8000)
    _feeder = machine.Timer(0 if sys.platform == "esp32" else -1)
    _feeder.init(period=1000, callback=lambda _: _watchdog.feed())
except Exception:
    pass
"""


class NoPrompt(InputError):
    """The port is there, but MicroPython does not answer on it."""


class Repl:
    """Paths are relative to the board's working directory, which is the root of its flash."""

    def __init__(self, transport: SerialTransport) -> None:
        self._transport = transport
        self.last_call = "reset"
        self.run(_KEEP_ALIVE)
        self.run((SOURCE / "remote" / "files.py").read_text())

    def run(self, code: str, silence_s: int = 20, on_line: Callable[[str], None] | None = None) -> str:
        """What the code prints. It may stay silent for that long."""
        printed = bytearray()

        def consume(byte: bytes) -> None:
            printed.extend(byte.replace(b"\x04", b""))
            if on_line and byte == b"\n":
                on_line(printed.splitlines()[-1].decode(errors="replace"))

        try:
            _, error = self._transport.exec_raw(code, silence_s, consume)
        except (TransportError, OSError) as lost:
            raise InputError(f"the board stopped answering ({lost}); check its cable and flash it again") from None
        if error:
            raise InputError(f"the board failed: {error.decode(errors='replace').strip()}")
        return printed.decode(errors="replace")

    def value(self, expression: str) -> Any:
        """The value of an expression that JSON can carry."""
        return json.loads(self.run(f"print(json.dumps({expression}))"))

    def names(self) -> list[str]:
        """What is in the root of the flash."""
        return self.value("os.listdir()")

    def read(self, path: str) -> bytes:
        """A small file's content."""
        return base64.b64decode(
            self.run(f"with open({path!r}, 'rb') as _f: print(binascii.b2a_base64(_f.read()).decode())")
        )

    def write(self, path: str, content: bytes) -> None:
        """Copy a file, and check it by the board's own hash. An identical file is left alone."""
        digest = hashlib.sha256(content).hexdigest()
        if self.value(f"sha256_of({path!r})") == digest:
            return
        if len(content) > _SPARE_BYTES:
            # A flash full of readings has room for a few blocks, not for a second firmware.
            self.remove(path)
        self.run("_f = open('copy.new', 'wb')")
        for at in range(0, len(content), _CHUNK_BYTES):
            self.run(f"_f.write(binascii.a2b_base64({base64.b64encode(content[at : at + _CHUNK_BYTES])!r}))")
        if self.value("_f.close() or sha256_of('copy.new')") != digest:
            self.remove("copy.new")
            raise InputError(f"the copy of {path} on the board is damaged; try another cable or board")
        self.run(f"os.rename('copy.new', {path!r})")

    def remove(self, path: str) -> None:
        """Remove a file or a folder, if it is there."""
        self.run(f"remove({path!r})")

    def leave(self) -> None:
        """End with the function of `machine` that `last_call` names. It does not return."""
        with contextlib.suppress(TransportError, OSError):
            self._transport.exec_raw_no_follow(f"import time\ntime.sleep_ms(100)\nmachine.{self.last_call}()")


@contextlib.contextmanager
def open_repl(port: str) -> Generator[Repl]:
    """Stop whatever the board is running, and take its prompt. It is restarted afterwards."""
    try:
        transport = SerialTransport(port, timeout=3)
    except TransportError:
        raise InputError(
            f"cannot open {port}; close programs that use it, and on Linux join the group dialout", "port"
        ) from None
    try:
        if not _interrupt(transport, 0.1):
            _pulse_reset(transport)
            if not _interrupt(transport, 2):
                raise NoPrompt(f"MicroPython does not answer on {port}", "port")
        repl = Repl(transport)
        try:
            yield repl
        finally:
            # Even after a refusal, so that a working sensor goes back to measuring.
            repl.leave()
    finally:
        with contextlib.suppress(OSError):
            transport.close()
        transport.serial.close()


def _interrupt(transport: SerialTransport, seconds: float) -> bool:
    # One Ctrl-C can land in a callback, or before the interpreter has started, and be lost.
    for _ in range(round(seconds / 0.05)):
        transport.serial.write(_INTERRUPT)
        time.sleep(0.05)
    try:
        # mpremote prints whatever it heard instead of a prompt. An interpreter on a pty would exit at a soft reset.
        with contextlib.redirect_stdout(io.StringIO()):
            transport.enter_raw_repl(soft_reset=not transport.is_pty, timeout_overall=3)
    except TransportError:
        return False
    return True


def _pulse_reset(transport: SerialTransport) -> None:
    # An ESP32 in deep sleep hears nothing, but its boards wire RTS to the chip's reset. A pty has no such line.
    lines: Any = transport.serial
    with contextlib.suppress(OSError):
        lines.dtr = False
        lines.rts = True
        time.sleep(0.1)
        lines.rts = False
