"""Boards on a USB cable: the MicroPython interpreter, or a bootloader, at the far end of a pty."""

import contextlib
import os
import pty
import select
import signal
import struct
import subprocess
import tempfile
import threading
import tty
from pathlib import Path

from tests.firmware.updates.bootloader import Bootloader
from tests.programs import program

HERE = Path(__file__).parent
MACHINES = {"rp2": "Raspberry Pi Pico W with RP2040", "esp32": "Generic ESP32 module with ESP32"}
CONTENT = b"MicroPython v1.29.0 " * 2000
ESP32_IMAGE = b"\xe9".ljust(0x7000, b"\0") + b"\xaa\x50" + CONTENT + b"\0\0"


def uf2(family=0xE48BFF56, blocks=4):
    header = [(0x0A324655, 0x9E5D5157, 0x2000, 0x10000000 + 256 * n, 256, n, blocks, family) for n in range(blocks)]
    return b"".join(struct.pack("<8I476sI", *words, CONTENT[:256], 0x0AB16F30) for words in header)


def raw_pty():
    master, slave = pty.openpty()
    tty.setraw(slave)
    return master, slave


class UsbBoard:
    """`files` is its flash. A `blank` one starts in its bootloader, and runs MicroPython once it has been given it."""

    def __init__(self, folder, platform="rp2", blank=False, **environment):
        self.files, self.drive, self._notes = folder / "flash", folder / "RPI-RP2", folder / "notes"
        self.files.mkdir(parents=True)
        self.drive.mkdir()
        self._notes.touch()
        self._environment = {
            "MICROPYPATH": f":{HERE / 'desk'}:{HERE / 'rig'}:.frozen",
            "NOTES": str(self._notes),
            "PLATFORM": platform,
            "MACHINE": MACHINES[platform],
            "MINOR_VERSION": "29",
            **environment,
        }
        self._platform = platform
        self.bootloader = Bootloader()
        self.image = self._process = None
        self.corrupt = lambda data: data
        (self._host, self._port), (self._inner, self._console) = raw_pty(), raw_pty()
        self.port = os.ttyname(self._port)
        if not blank:
            self._start()
        elif platform == "rp2":
            self._offer_drive()
        self._running = True
        self._thread = threading.Thread(target=self._pump)
        self._thread.start()

    @property
    def notes(self):
        return self._notes.read_text().split()

    def unplug(self):
        self._running = False
        self._thread.join()
        self._stop()
        for end in (self._host, self._port, self._inner, self._console):
            os.close(end)

    def power_cycle(self):
        """From here on it runs its main.py."""
        self._stop()
        self._start("exec(open('main.py').read())")

    def _start(self, then=""):
        self._is_busy = bool(then)
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self._console)
        command = [program("micropython"), "-X", "heapsize=200K", "-i", "-c", f"import machine\n{then}"]
        self._process = subprocess.Popen(command, cwd=self.files, env=self._environment, **ends)

    def _stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _offer_drive(self):
        (self.drive / "INFO_UF2.TXT").write_text("UF2 Bootloader v3.0\nModel: Raspberry Pi RP2\nBoard-ID: RPI-RP2\n")

    def _boot_image(self, image):
        self.image = image
        self._environment["MINOR_VERSION"] = "29"
        self._start()

    def _pump(self):
        while self._running:
            ready = select.select([self._host, self._inner], [], [], 0.05)[0]
            if self._inner in ready:
                os.write(self._host, os.read(self._inner, 4096))
            if self._host in ready:
                self._hear(os.read(self._host, 4096))
            if not ready and self._platform == "rp2" and not self.image:
                self._tend_drive()

    def _hear(self, data):
        if self._platform == "esp32" and self._process and data.startswith(b"\xc0\x00\x08"):
            # esptool's reset, which a pty cannot carry.
            self._stop()
        if self._process and self._is_busy and b"\x03" in data:
            # A board hears Ctrl-C while its program runs. The interpreter needs the signal.
            self._is_busy = False
            self._process.send_signal(signal.SIGINT)
        elif self._process:
            os.write(self._inner, self.corrupt(data))
        elif self._platform == "esp32" and data == b"\x03" and self.bootloader.flash[0x1000] == 0xE9:
            self._boot_image(bytes(self.bootloader.flash[0x1000 : 0x1000 + len(ESP32_IMAGE)]))
        elif self._platform == "esp32":
            os.write(self._host, self.bootloader.answer(data))

    def _tend_drive(self):
        if self._process and "bootloader" in self.notes:
            self._stop()
            self._offer_drive()
        for image in self.drive.glob("*.uf2"):
            if image.stat().st_size:
                self._boot_image(image.read_bytes())
                (self.drive / "INFO_UF2.TXT").unlink()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bare = UsbBoard(Path(scratch), MICROPYPATH=":.frozen")
        print(bare.port, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()
        bare.unplug()
