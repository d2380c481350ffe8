"""Registering sensors and making tokens, through the API and the command line."""

import json

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from noisenap.client import Client
from noisenap.store.tables import all_tables
from noisenap.tokens import authenticate, ensure_admin
from noisenap_analysis.errors import InputError
from tests.conftest import NOW, on_both_databases
from tests.programs import noisenap
from tests.served import TOKEN, PlainSensor

LIBRARY = {"id": "library", "timezone": "Europe/Madrid", "holidays": "ES-CT"}


@on_both_databases
def test_the_migrations_build_the_declared_schema(site):
    with site.database.read() as db:
        assert compare_metadata(MigrationContext.configure(db), all_tables()) == []


@on_both_databases
def test_a_sensor_is_added_changed_and_deleted_with_its_author_on_record(api):
    added = api.post("/sensors", json=LIBRARY | {"name": "Library"})
    assert (added.status_code, added.json()["mqtt"]["username"]) == (201, "library")
    assert api.post("/sensors", json=LIBRARY).status_code == 409
    secret = api.post("/tokens", json={"name": "technician", "scope": "admin"}).json()["token"]
    changed = api.patch("/sensors/library", json={"tags": ["north"]}, headers={"Authorization": f"Bearer {secret}"})
    assert (changed.json()["name"], changed.json()["timezone"]) == ("Library", "Europe/Madrid")
    assert added.json()["mqtt"]["password"] not in api.get("/sensors").text + api.get("/changes").text
    assert api.delete("/sensors/library").status_code == 204
    assert api.get("/sensors/library").status_code == 404
    authors = [change["author"] for change in api.get("/changes?sensor=library").json()["items"]]
    assert authors == ["admin", "technician", "admin"]


def test_readings_are_destroyed_only_when_asked(api):
    api.post("/sensors", json=LIBRARY)
    api.post("/sensors/library/levels", json={"batch": "b", "runs": [{"start": NOW - 3660, "leq": [50]}]})
    assert api.delete("/sensors/library").status_code == 409
    assert api.delete("/sensors/library?with_readings=true").status_code == 204
    api.post("/sensors", json=LIBRARY)
    assert api.get("/sensors/library/health").json()["latest_hour"] is None


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("id", "a/b"),
        ("id", "server.1"),
        ("id", "a\n"),
        ("timezone", "Madrid"),
        ("timezone", "Europe"),
        ("holidays", "XX"),
        ("holidays", "ES-XX"),
        ("periods", "19,7,23"),
        ("name", "a\0"),
        ("latitude", 91),
        ("colour", "red"),
    ],
)
def test_a_bad_detail_is_refused_by_name(api, field, value):
    response = api.post("/sensors", json=LIBRARY | {field: value})
    assert (response.status_code, response.json()["field"]) == (422, field)


@on_both_databases
def test_pages_and_tags_give_each_sensor_once(api):
    for number in range(7):
        api.post("/sensors", json=LIBRARY | {"id": f"s{number}", "tags": ["even"] * (1 - number % 2)})
    found, path = [], "/api/v1/sensors?tag=even&limit=3"
    while path:
        page = api.get(path.removeprefix("/api/v1")).json()
        found, path = found + [sensor["id"] for sensor in page["items"]], page["next"]
    assert found == ["s0", "s2", "s4", "s6"]


def test_geojson_puts_longitude_first(api):
    api.post("/sensors", json=LIBRARY | {"latitude": 41.4, "longitude": 2.1})
    api.post("/sensors", json=LIBRARY | {"id": "nowhere"})
    placed, unplaced = api.get("/sensors.geojson").json()["features"]
    assert (placed["geometry"], unplaced["geometry"]) == ({"type": "Point", "coordinates": [2.1, 41.4]}, None)


def test_an_oversized_body_is_refused_with_or_without_a_length(api):
    body = b" " * (5 * 2**20)
    assert api.post("/sensors", content=body).status_code == 413
    assert api.post("/sensors", content=iter([body]), headers={"Content-Type": "application/json"}).status_code == 413


def test_a_revoked_token_stays_revoked_across_a_restart_and_the_last_admin_cannot_go(site, api):
    assert api.delete("/tokens/admin").status_code == 409
    api.post("/tokens", json={"name": "second", "scope": "admin"})
    assert api.delete("/tokens/admin").status_code == 204
    assert api.get("/sensors").status_code == 401
    with site.database.write() as db:
        ensure_admin(db, TOKEN, NOW)
        assert authenticate(db, TOKEN) is None
        ensure_admin(db, "a-new-secret", NOW)
        assert authenticate(db, "a-new-secret").scope == "admin"


def test_a_token_never_travels_in_the_clear_or_to_another_server(tmp_path, monkeypatch):
    for name in ("NOISENAP_TOKEN", "NOISENAP_ADMIN_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="https://"):
        Client("http://noise.invalid", TOKEN)
    (tmp_path / "url").write_text("http://127.0.0.1:1\n")
    (tmp_path / "admin-token").write_text(TOKEN)
    assert Client.find(None, tmp_path).url == "http://127.0.0.1:1"
    with pytest.raises(InputError, match="no token"):
        Client.find("http://127.0.0.1:2", tmp_path)


def test_the_commands_take_a_sensor_through_its_life(served):
    details = ["--timezone", "Europe/Dublin", "--name", "[red]Quad", "--tag", "cli", "--limits", "who-road", "--json"]
    added = json.loads(served.cli("sensor", "add", "quad", *details).stdout)
    assert (added["tags"], added["limits"]) == (["cli"], {"lden": 53, "lnight": 45})
    assert served.cli("sensor", "set", "quad", "--place", "North wall").returncode == 0
    assert "[red]Quad" in served.cli("sensor", "list", "--tag", "cli").stdout
    assert "North wall" in served.cli("sensor", "show", "quad").stdout
    password = json.loads(served.cli("sensor", "rotate", "quad", "--json").stdout)["password"]
    with PlainSensor(served.mqtt_port, "quad", password) as sensor:
        assert not sensor.refused
    served.cli("sensor", "revoke", "quad")
    assert served.api.get("/sensors/quad").json()["revoked"]
    served.cli("sensor", "delete", "quad")
    gone = served.cli("sensor", "show", "quad")
    assert (gone.returncode, gone.stderr.count("\n")) == (1, 1)
    assert 'no sensor "quad"' in gone.stderr


def test_a_token_from_the_command_line_reads_until_it_is_revoked(served):
    env = {"NOISENAP_URL": served.url, "NOISENAP_TOKEN": served.cli("token", "add", "reader").stdout.strip()}
    assert "reader" in noisenap("token", "list", env=env).stdout
    assert "read-only" in noisenap("sensor", "add", "x", "--timezone", "UTC", env=env).stderr
    served.cli("token", "revoke", "reader")
    assert "working token" in noisenap("sensor", "list", env=env).stderr


@pytest.mark.parametrize(
    ("sent", "remedy"),
    [
        ({"json": {"id": "north gate", "timezone": "UTC"}}, "id: use 1 to 64 letters"),
        ({"json": {"id": "a", "timezone": "UTC", "name": "two\nlines"}}, "name: it must be one line"),
        ({"data": {"id": "a", "timezone": "UTC"}}, "Content-Type: application/json"),
    ],
)
def test_a_refusal_says_in_words_what_to_send(api, sent, remedy):
    assert remedy in api.post("/sensors", **sent).json()["detail"]
