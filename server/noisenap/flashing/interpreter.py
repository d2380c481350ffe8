"""From whatever is plugged in to a known board with the right MicroPython."""

import os
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from noisenap.flashing import esp32, images, ports
from noisenap.flashing.repl import NoPrompt, Repl, open_repl
from noisenap_analysis.errors import InputError

T = TypeVar("T")
Say = Callable[[str], None]

# The ends of `sys.implementation._machine`. Later chips (RP2350, ESP32-S3, C3) have other pins and other traps.
_MACHINES = {"Pico W with RP2040": "pico-w", "with ESP32": "esp32"}
# Bytecode version 6.3, as the low ten bits of `sys.implementation._mpy` hold it.
_BYTECODE = 6 | 3 << 8
_APPEAR_WITHIN_S = 30


@dataclass(frozen=True)
class Connection:
    """Where to find the board and its interpreter. Whatever is None is found out."""

    port: str | None = None
    drive: Path | None = None
    board: str | None = None
    micropython: str | None = None


@dataclass(frozen=True)
class Board:
    """A board at its prompt."""

    repl: Repl
    name: str


@contextmanager
def open_board(connection: Connection, say: Say) -> Generator[Board]:
    """Find the board, and first install MicroPython if it has none or an unsuitable one."""
    port = connection.port or ports.find_port()
    drive = ports.find_drive(connection.drive)
    if drive and port and not connection.drive:
        if not connection.port:
            raise InputError(f"two boards are plugged in, at {drive} and {port}; choose with --drive or --port")
        drive = None
    if drive:
        port = _install_on_pico(_image("pico-w", connection, say), connection, say)
    elif not port:
        raise InputError(
            "no board found; use a data cable, hold a new Pico's BOOTSEL as you plug it in, or give --port"
        )
    else:
        with ExitStack() as stack:
            try:
                board, suitable = _identify(stack.enter_context(open_repl(port)), connection)
            except NoPrompt:
                if connection.board == "pico-w" or ports.is_pico(port):
                    raise NoPrompt(f"MicroPython does not answer on {port}; hold BOOTSEL as you plug it in") from None
                board, suitable = None, False
            if board and suitable:
                yield board
                return
            if board and board.name == "pico-w":
                image = _image("pico-w", connection, say)
                board.repl.last_call = "bootloader"
                stack.close()
                port = _install_on_pico(image, connection, say)
            else:
                stack.close()
                keep_files = esp32.holds_files(port)
                image = _image("esp32", connection, say)
                say(f"Installing MicroPython through {port}")
                esp32.install(port, image, keep_files)
    with ExitStack() as stack:
        board, suitable = _identify(_when_there(lambda: stack.enter_context(open_repl(port))), connection)
        if not suitable:
            raise InputError(f"the image is not MicroPython {images.VERSION[0]}.{images.VERSION[1]}", "micropython")
        yield board


def _identify(repl: Repl, connection: Connection) -> tuple[Board, bool]:
    machine, version, bytecode = repl.value(
        "[getattr(sys.implementation, '_machine', sys.platform), sys.implementation.version[:2],"
        " getattr(sys.implementation, '_mpy', 0)]"
    )
    found = next((name for ending, name in _MACHINES.items() if machine.endswith(ending)), None)
    name = connection.board or found
    if not name:
        raise InputError(
            f'"{machine}" is neither a Pico W nor an original ESP32. If it is a Pico W with the wrong image, '
            "hold BOOTSEL as you plug it in; to treat it as one of them, give --board",
            "board",
        )
    if found not in (None, name):
        raise InputError(f"this board is a {found}, not a {name}", "board")
    # Before 1.29, a Pico's watchdog can hang it in lightsleep until its power is cut.
    return Board(repl, name), tuple(version) >= images.VERSION and bytecode & 0x3FF == _BYTECODE


def _image(board_name: str, connection: Connection, say: Say) -> bytes:
    source = connection.micropython or images.OFFICIAL_URL
    say(f"Fetching MicroPython from {source}")
    return images.load(board_name, source)


def _install_on_pico(image: bytes, connection: Connection, say: Say) -> str:
    drive = _when_there(lambda: ports.find_drive(connection.drive), "the drive RPI-RP2; mount it, or give --drive")
    say(f"Installing MicroPython through {drive}")
    file = (drive / "micropython.uf2").open("wb")
    file.write(image)
    # The board restarts at the last block, and some systems call the drive's leaving an error.
    with suppress(OSError), file:
        file.flush()
        os.fsync(file.fileno())
    return _when_there(lambda: connection.port or ports.find_port(), "the board's serial port; give --port")


def _when_there(look: Callable[[], T | None], what: str = "the board") -> T:
    """A board that restarts is gone for some seconds, and its port may be there before it can be opened."""
    deadline = time.monotonic() + _APPEAR_WITHIN_S
    while True:
        late = time.monotonic() > deadline
        try:
            if found := look():
                return found
        except InputError:
            if late:
                raise
        if late:
            raise InputError(f"gave up waiting for {what}")
        time.sleep(0.2)
