"""Mosquitto's password and ACL files, derived from the database."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection

from noisenap.broker import accounts
from noisenap.protocol import PREFIX, SENSOR_TOPICS, SERVER_TOPICS, topic


def sync_files(db: Connection, folder: Path, server_pem: str | None) -> None:
    """Rewrite `passwords`, `acl` and `server.pem` unless `revision` shows that they are current.

    `revision` is replaced last, and deploy/mosquitto/start.sh reloads when it changes. Workers take turns, so that
    the files are never a mix of two revisions.
    """
    import fcntl  # not on Windows, where this module is imported but Mosquitto is not run

    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        current = f"{accounts.revision(db)} {zlib.crc32((server_pem or '').encode())}\n"
        marker = folder / "revision"
        if marker.exists() and marker.read_text() == current:
            return
        _replace(folder / "passwords", (f"{name}:{hashed}\n" for name, hashed in accounts.all_accounts(db)))
        _replace(folder / "acl", [acl(accounts.worker_names(db))])
        if server_pem:
            _replace(folder / "server.pem", [server_pem])
        _replace(marker, [current])


def acl(server_users: Iterable[str]) -> str:
    """An ACL file that keeps each sensor to its own topics."""
    lines = [f"pattern write {topic('%u', kind)}" for kind in SENSOR_TOPICS]
    lines += [f"pattern read {topic('%u', kind)}" for kind in SERVER_TOPICS]
    for user in server_users:
        lines += [f"user {user}", f"topic readwrite {PREFIX}/#"]
    return "\n".join(lines) + "\n"


def _replace(path: Path, parts: Iterable[str]) -> None:
    """A reader sees the old text or the new, even after a power cut."""
    new = path.with_suffix(".new")
    new.touch(0o640)
    with new.open("w") as file:
        file.writelines(parts)
        file.flush()
        os.fsync(file.fileno())
    new.replace(path)
