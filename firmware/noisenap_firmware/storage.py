"""A folder of files that are replaced whole, so that a power cut leaves the old content or the new."""

import json
import os
from binascii import crc32

from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_FORMAT = const(1)


def seal(values: dict) -> bytes:
    """JSON behind a format number and a checksum."""
    body = json.dumps(values).encode()
    return _header(body) + body


def unseal(data: "bytes | None") -> dict:
    """Empty if the data is absent, damaged or of another format."""
    return json.loads(data[11:]) if data and data[:11] == _header(data[11:]) else {}


def _header(body: bytes) -> bytes:
    return f"{_FORMAT} {crc32(body):08x} ".encode()


class Storage:
    """Never raises once open: a sensor whose flash fails goes on measuring and reporting from memory."""

    def __init__(self, folder: str) -> None:
        self._folder = folder + "/"
        try:
            os.mkdir(folder)
        except OSError:
            os.stat(folder)

    def names(self) -> "Iterable[str]":
        """One at a time on MicroPython, where the names of a full flash would take a sixth of the heap."""
        folder, entries = self._folder[:-1], getattr(os, "ilistdir", None)
        return (entry[0] for entry in entries(folder)) if entries else os.listdir(folder)

    def read(self, name: str) -> "bytes | None":
        try:
            with open(self._folder + name, "rb") as file:
                return file.read(os.stat(self._folder + name)[6])
        except OSError:
            return None

    def read_into(self, name: str, buffer: bytearray) -> int:
        """How many bytes there were."""
        try:
            with open(self._folder + name, "rb") as file:
                return file.readinto(buffer) or 0
        except OSError:
            return 0

    def write(self, name: str, data: "bytes | memoryview") -> bool:
        draft = self._folder + "draft"
        try:
            with open(draft, "wb") as file:
                file.write(data)
            os.rename(draft, self._folder + name)
        except OSError:
            return False
        return True

    def remove(self, name: str) -> None:
        try:
            os.remove(self._folder + name)
        except OSError:
            pass

    def free_bytes(self) -> int:
        status = os.statvfs(self._folder)
        return status[1] * status[4]

    def load(self, name: str) -> dict:
        return unseal(self.read(name))

    def save(self, name: str, values: dict) -> bool:
        return self.write(name, seal(values))
