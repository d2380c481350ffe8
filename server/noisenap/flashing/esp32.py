"""Installing MicroPython on an ESP32 with esptool, without touching a file system that is already there."""

import subprocess
import sys
import tempfile
from pathlib import Path

from noisenap_analysis.errors import InputError

_IMAGE_AT = "0x1000"
_FILES_AT = "0x200000"
# littlefs names itself in either of its first two blocks.
_SUPERBLOCK_BYTES = 8192


def holds_files(port: str) -> bool:
    """Whether MicroPython's file system is on this board. Fails if the board is no ESP32."""
    with tempfile.TemporaryDirectory() as scratch:
        start = Path(scratch, "start.bin")
        _esptool(port, "read-flash", _FILES_AT, str(_SUPERBLOCK_BYTES), str(start))
        return b"littlefs" in start.read_bytes()


def install(port: str, image: bytes, keep_files: bool) -> None:
    """Write the image. MicroPython formats only blank flash, so another program's leftovers are blanked."""
    regions = {_IMAGE_AT: image} if keep_files else {_IMAGE_AT: image, _FILES_AT: b"\xff" * _SUPERBLOCK_BYTES}
    with tempfile.TemporaryDirectory() as scratch:
        arguments = []
        for address, content in regions.items():
            Path(scratch, address).write_bytes(content)
            arguments += [address, str(Path(scratch, address))]
        _esptool(port, "write-flash", *arguments)


def _esptool(port: str, *arguments: str) -> None:
    command = [sys.executable, "-m", "esptool", "--chip", "esp32", f"--port={port}", "--baud", "460800", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = " ".join((done.stderr or done.stdout).split()).rpartition("A fatal error occurred: ")[2][-300:]
        raise InputError(
            f"esptool failed on {port}: {cause}\nOn an ESP32, hold BOOT while it connects. "
            "On a Pico W, hold BOOTSEL while you plug it in."
        )
