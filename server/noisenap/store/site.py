"""What every part of a running server is handed."""

from dataclasses import dataclass

from noisenap.clock import Clock
from noisenap.settings import Settings
from noisenap.store.database import Database


@dataclass(frozen=True)
class Author:
    """Who is making a change, and when."""

    name: str
    at: int


@dataclass(frozen=True)
class Site:
    """One installation, as one process sees it."""

    settings: Settings
    database: Database
    clock: Clock

    @classmethod
    def open(cls, settings: Settings, clock: Clock | None = None) -> "Site":
        """The installation that the settings name. Nothing connects until it is used."""
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = settings.database_url.get_secret_value() if settings.database_url else None
        return cls(settings, Database(url or f"sqlite:///{settings.data_dir / 'noisenap.db'}"), clock or Clock())

    def author(self, name: str) -> Author:
        """That name, now."""
        return Author(name, self.clock.now())
