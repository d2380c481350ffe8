"""An ESP32's serial bootloader, as far as esptool needs one to read and write flash."""

import hashlib
import struct
import zlib

DEFLATE_BEGIN, DEFLATE_DATA, SYNC, READ_REGISTER = 0x10, 0x11, 0x08, 0x0A
MD5, SECURITY_INFO, READ_FLASH = 0x13, 0x14, 0xD2
CHIP_MAGIC, SPI_DATA, UART_DIVIDER = 0x40001000, 0x3FF42080, 0x3FF40014
FOUR_MEGABYTE_FLASH = 0x164020


def slip(frame):
    return b"\xc0" + frame.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"


class Bootloader:
    def __init__(self):
        self.flash = bytearray(b"\xff" * 2**22)
        self.registers = {CHIP_MAGIC: 0x00F01D83, SPI_DATA: FOUR_MEGABYTE_FLASH, UART_DIVIDER: 347}
        self.heard = b""

    def answer(self, received):
        """The bytes that it sends back."""
        self.heard += received
        answers = b""
        while self.heard.count(b"\xc0") >= 2:
            _, frame, self.heard = self.heard.split(b"\xc0", 2)
            frame = frame.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
            if len(frame) >= 8:
                answers += b"".join(map(slip, self._obey(frame[1], frame[8:])))
        return answers

    def _obey(self, command, data):
        def reply(value=0, content=b"", status=b"\0\0"):
            return struct.pack("<BBHI", 1, command, len(content) + 2, value) + content + status

        words = struct.unpack_from(f"<{min(len(data) // 4, 4)}I", data)
        if command == SYNC:
            return [reply()] * 8
        if command == SECURITY_INFO:
            return [reply(status=b"\x01\x05")]
        if command == READ_REGISTER:
            return [reply(self.registers.get(words[0], 0))]
        if command == DEFLATE_BEGIN:
            self.at, self.inflater = words[3], zlib.decompressobj()
        elif command == DEFLATE_DATA:
            content = self.inflater.decompress(data[16:])
            self.flash[self.at : self.at + len(content)] = content
            self.at += len(content)
        elif command in (MD5, READ_FLASH):
            content = bytes(self.flash[words[0] : words[0] + words[1]])
            digest = hashlib.md5(content).digest()
            if command == MD5:
                return [reply(content=digest)]
            return [reply(), *(content[at : at + 4096] for at in range(0, len(content), 4096)), digest]
        return [reply()]
