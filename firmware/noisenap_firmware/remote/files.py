"""File chores for updates. `noisenap flash` sends this source to a bare board, so it imports nothing of ours."""

import binascii
import hashlib
import os

_FOLDER = 0x4000


def sha256_of(path: str) -> "str | None":
    """The file's hash in hex, or None if it is not there."""
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while piece := file.read(1024):
                digest.update(piece)
    except OSError:
        return None
    return binascii.hexlify(digest.digest()).decode()


def size_of(path: str) -> int:
    """The file's length, or 0 if it is not there."""
    try:
        return os.stat(path)[6]
    except OSError:
        return 0


def remove(path: str) -> None:
    """Remove a file, or a folder and all in it, if it is there."""
    try:
        mode = os.stat(path)[0]
    except OSError:
        return
    if mode & _FOLDER:
        for name in os.listdir(path):
            remove(path + "/" + name)
        os.rmdir(path)
    else:
        os.remove(path)


def remove_other_cas(ca_file: "str | None") -> None:
    """Remove the certificates that settings no longer name."""
    for name in os.listdir():
        if name.startswith("ca-") and name.endswith(".der") and name != ca_file:
            os.remove(name)
