"""Where boards show up: serial ports, and the drive of a Pico whose BOOTSEL button was held."""

import glob
import os
import string
from pathlib import Path

from serial.tools import list_ports

from noisenap_analysis.errors import InputError

_RASPBERRY_PI = 0x2E8A
# The makers of the USB-to-serial chips on ESP32 boards: Silicon Labs, WCH, FTDI.
_BRIDGES = (0x10C4, 0x1A86, 0x0403)
_MOUNT_POINTS = ("/media/*", "/media/*/*", "/run/media/*/*", "/Volumes/*", "/mnt/*")


def find_port() -> str | None:
    """The serial port of the one board that is plugged in, if any is."""
    ports = sorted(port.device for port in list_ports.comports() if port.vid in (_RASPBERRY_PI, *_BRIDGES))
    if len(ports) > 1:
        raise InputError(f"several boards are plugged in ({', '.join(ports)}); choose one with --port", "port")
    return ports[0] if ports else None


def is_pico(device: str) -> bool:
    """Whether this port is a Raspberry Pi board's own USB."""
    return any(port.device == device and port.vid == _RASPBERRY_PI for port in list_ports.comports())


def find_drive(given: Path | None) -> Path | None:
    """The drive of a Pico that waits for an image."""
    if given:
        places = [given]
    elif os.name == "nt":
        places = [Path(f"{letter}:/") for letter in string.ascii_uppercase[3:]]
    else:
        places = [Path(place) for pattern in _MOUNT_POINTS for place in glob.glob(pattern)]
    for place in places:
        try:
            description = (place / "INFO_UF2.TXT").read_bytes()
        except OSError:
            continue
        if b"RPI-RP2" in description:
            return place
    return None
