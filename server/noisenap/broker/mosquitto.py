"""Mosquitto's password and ACL files, derived from the database."""

import os
import tempfile
from pathlib import Path

from sqlalchemy import Connection

from noisenap.broker import accounts
from noisenap.protocol import PREFIX, SENSOR_TOPICS, SERVER_TOPICS, topic


def sync_files(db: Connection, folder: Path) -> None:
    """Rewrite `passwords` and `acl` unless `revision` shows that they are current.

    `revision` is replaced last, and the broker's start script reloads when it changes. Should a slower worker
    write older accounts over newer ones, it writes its older revision too, and the next call repairs both.
    """
    current = accounts.revision(db) or ""
    marker = folder / "revision"
    if marker.exists() and marker.read_text() == current:
        return
    hashes = accounts.all_accounts(db)
    folder.mkdir(parents=True, exist_ok=True)
    _replace(folder / "passwords", "".join(f"{name}:{hashed}\n" for name, hashed in hashes.items()))
    _replace(folder / "acl", acl([name for name in hashes if name.startswith(accounts.WORKER_PREFIX)]))
    _replace(marker, current)


def acl(server_users: list[str]) -> str:
    """An ACL file that keeps each sensor to its own topics."""
    lines = [f"pattern write {topic('%u', kind)}" for kind in SENSOR_TOPICS]
    lines += [f"pattern read {topic('%u', kind)}" for kind in SERVER_TOPICS]
    for user in server_users:
        lines += [f"user {user}", f"topic readwrite {PREFIX}/#"]
    return "\n".join(lines) + "\n"


def _replace(path: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
    os.chmod(file.name, 0o640)
    os.replace(file.name, path)
