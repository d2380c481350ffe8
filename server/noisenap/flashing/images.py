"""MicroPython's own image for a board, from a file or the official download."""

import struct
from pathlib import Path

import httpx

from noisenap_analysis.errors import InputError

VERSION = (1, 29)
OFFICIAL_URL = "https://micropython.org/resources/firmware"
_NAMES = {"pico-w": "RPI_PICO_W-20260824-v1.29.0.uf2", "esp32": "ESP32_GENERIC-20260824-v1.29.0.bin"}
# An ESP32 image must end before the file system begins, at 2 MiB. UF2 takes two bytes for each one that it writes.
_MOST_BYTES = {"pico-w": 4 * 2**20, "esp32": 2 * 2**20 - 0x1000}
_UF2_BLOCK = struct.Struct("<8I476xI")
_UF2_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
_RP2040_FAMILY = 0xE48BFF56


def load(board: str, source: str) -> bytes:
    """The image in the file `source`, or the official one for this board from the web folder `source`."""
    if source.startswith(("http://", "https://")):
        source = f"{source.rstrip('/')}/{_NAMES[board]}"
        image = _download(source, _MOST_BYTES[board])
    else:
        with Path(source).open("rb") as file:
            image = file.read(_MOST_BYTES[board] + 1)
    whole = _is_rp2040_uf2(image) if board == "pico-w" else _is_esp32_image(image)
    if not whole or len(image) > _MOST_BYTES[board] or b"MicroPython" not in image:
        raise InputError(
            f"{source} is not a whole MicroPython image for this {board}; use {_NAMES[board]}", "micropython"
        )
    return image


def _download(url: str, most_bytes: int) -> bytes:
    image = bytearray()
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response:
            for chunk in response.raise_for_status().iter_bytes():
                image += chunk
                if len(image) > most_bytes:
                    break
    except httpx.HTTPError as error:
        cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else error
        raise InputError(f"cannot download {url} ({cause}); fetch it yourself and pass --micropython FILE") from error
    return bytes(image)


def _is_rp2040_uf2(image: bytes) -> bool:
    if not image or len(image) % _UF2_BLOCK.size:
        return False
    expected = (*_UF2_MAGIC, len(image) // _UF2_BLOCK.size, _RP2040_FAMILY)
    return all(
        (first, second, last, blocks, family) == expected
        for first, second, _, _, _, _, blocks, family, last in _UF2_BLOCK.iter_unpack(image)
    )


def _is_esp32_image(image: bytes) -> bool:
    # A bootloader for chip 0, the original ESP32, then a partition table at flash address 0x8000.
    return image[:1] == b"\xe9" and image[12:14] == b"\0\0" and image[0x7000:0x7002] == b"\xaa\x50"
