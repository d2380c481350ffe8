"""The database: PostgreSQL, or SQLite as the embedded default."""

from noisenap.store.bulk import among, insert_new, upsert
from noisenap.store.database import DATABASE_DOWN, Database
from noisenap.store.logs import newest_first
from noisenap.store.site import Author, Site

__all__ = ["DATABASE_DOWN", "Author", "Database", "Site", "among", "insert_new", "newest_first", "upsert"]
