import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

NOW = 1_767_229_260  # 2026-01-01 01:01 UTC

on_both_databases = pytest.mark.parametrize("site", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def postgres():
    from tests.postgres import Postgres

    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One real server with the default SQLite and embedded broker. Tests share it, so each uses its own sensor ids."""
    from tests.served import Served

    with Served(tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.fixture
def new_site(tmp_path):
    """Makes an empty, migrated installation whose clock stands at NOW until it is set."""
    from noisenap.clock import SimulatedClock
    from noisenap.settings import Settings
    from noisenap.store import Site
    from noisenap.store.migrate import migrate

    sites = []

    def make(**options):
        sites.append(Site.open(Settings(data_dir=tmp_path / f"site-{len(sites)}", **options), SimulatedClock(NOW)))
        migrate(sites[-1].database)
        return sites[-1]

    yield make
    for site in sites:
        site.database.close()


@pytest.fixture
def site(request, new_site):
    """On SQLite. A test that is marked `on_both_databases` runs on PostgreSQL too."""
    if getattr(request, "param", None) == "postgresql":
        return new_site(database_url=request.getfixturevalue("postgres").new_database())
    return new_site()


@pytest.fixture
def api(site):
    """The site's HTTP app in this process, as its admin, with paths relative to /api/v1."""
    from fastapi.testclient import TestClient

    from noisenap.serve.web import create_app
    from noisenap.tokens import ensure_admin
    from tests.served import TOKEN

    with site.database.write() as db:
        ensure_admin(db, TOKEN, NOW)
    with TestClient(
        create_app(site), "http://127.0.0.1/api/v1", headers={"Authorization": f"Bearer {TOKEN}"}
    ) as client:
        yield client
