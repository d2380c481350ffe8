"""The firmware, compiled for every board and packed into one file. The board's loader imports straight from it."""

import hashlib
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import mpy_cross

import noisenap_firmware
from noisenap_firmware.remote.loader import MAGIC

SOURCE = Path(noisenap_firmware.__file__).parent
# By `sys.platform`.
ARCHITECTURES = {"rp2": "armv6m", "esp32": "xtensawin"}
# What only type checkers and CPython need would still take a board's heap. It is blanked, which keeps line numbers.
_HOST_ONLY = re.compile(
    rb"TYPE_CHECKING = False\s+if TYPE_CHECKING:\r?\n((    .*)?\r?\n)+|from noisenap_firmware\.inlining import const"
)


@dataclass(frozen=True)
class CompiledFile:
    """`platform` is None for plain bytecode, which every board runs."""

    path: str
    platform: str | None
    content: bytes


@dataclass(frozen=True)
class Bundle:
    """The same source always gives the same bytes, so `build` names what a sensor runs however it got there."""

    files: tuple[CompiledFile, ...]

    @cached_property
    def packed(self) -> bytes:
        """One line that lists the files, then their contents."""
        index, offset = "", 0
        for file in self.files:
            index += f" /{file.path}:{file.platform or ''}:{offset}:{len(file.content)}"
            offset += len(file.content)
        return b"".join([MAGIC, f"{index} \n".encode(), *(file.content for file in self.files)])

    @property
    def sha256(self) -> str:
        """The packed file's hash."""
        return hashlib.sha256(self.packed).hexdigest()

    @property
    def build(self) -> str:
        """The short name of the packed file."""
        return self.sha256[:16]


def compile_firmware(source: Path = SOURCE) -> Bundle:
    """Compile the firmware package with mpy-cross."""
    files: list[CompiledFile] = []
    with tempfile.TemporaryDirectory() as scratch:
        for module in sorted(source.rglob("*.py"), key=Path.as_posix):
            name = module.relative_to(source)
            path = Path(SOURCE.name, name).with_suffix(".mpy").as_posix()
            slim = Path(scratch, "module.py")
            slim.write_bytes(_HOST_ONLY.sub(lambda found: b"\n" * found[0].count(b"\n"), module.read_bytes()))
            for platform, architecture in ARCHITECTURES.items():
                content = _compile(slim, name, architecture, Path(scratch, "module.mpy"))
                # The header's third byte names an architecture only if the file holds machine code.
                native = content[2] >> 2 != 0
                files.append(CompiledFile(path, platform if native else None, content))
                if not native:
                    break
    return Bundle(tuple(files))


def loader_source() -> bytes:
    """The board's /main.py, which must work when both slots are broken."""
    slots, loader = ((SOURCE / "remote" / name).read_bytes() for name in ("slots.py", "loader.py"))
    return re.sub(rb"from noisenap_firmware\.remote\.slots import .*", lambda _: slots, loader)


def _compile(module: Path, name: Path, architecture: str, output: Path) -> bytes:
    arguments = [f"-march={architecture}", "-s", name.as_posix(), "-o", str(output), str(module)]
    compiler = mpy_cross.run(*arguments, stderr=subprocess.PIPE, text=True)
    complaint = compiler.communicate()[1]
    if compiler.returncode:
        raise RuntimeError(f"mpy-cross cannot compile {name} for {architecture}: {complaint}")
    return output.read_bytes()
