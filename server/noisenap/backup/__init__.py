"""Backups. One is an SQLite file with the server's own schema, whichever database it came from."""

from noisenap.backup.files import Contents, back_up, prepare_resends, restore

__all__ = ["Contents", "back_up", "prepare_resends", "restore"]
