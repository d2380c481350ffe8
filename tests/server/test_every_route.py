"""What holds for every route, whoever adds it: it needs a token, obeys a read-only one, and survives any input.

The app runs in this process with no alerts role, so a generated webhook is stored and never called.
"""

import json
import os
import re
import socket

import hypothesis
import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import strategies as st
from sqlalchemy import select

from noisenap.api.gate import API_PREFIX
from noisenap.broker.tls import server_pem
from noisenap.clock import SimulatedClock
from noisenap.planner.worker import Planner
from noisenap.serve.web import create_app
from noisenap.settings import Settings
from noisenap.simulation.sounds import CAMPUS, generated
from noisenap.store import Site
from noisenap.store.migrate import migrate
from noisenap.store.tables import all_tables
from noisenap.tokens import ensure_admin
from noisenap_analysis.series import Calendar
from tests.served import TOKEN
from tests.wire import HOUR, levels

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 8))
DAYS = 30
PLAUSIBLE = {
    "from": ["2026-01-05", "2026-01-29T23:30", "0001-01-01", "1970-01-01", "2099-12-31"],
    "to": ["2026-01-07", "2026-02-01T00:00Z", "9999-12-31", "2000-01-02"],
    "sensor": ["library", ["library", "empty"]],
    "blocks": [[0, 17, 47], "16,17"],
}
CSV = st.lists(st.sampled_from(["time,level", "2026-02-03T00:00Z,50", "2026-02-03T00:01Z,1e999", ",", '"', "\0"]))


@pytest.fixture(scope="module")
def app(postgres, tmp_path_factory):
    """On PostgreSQL, the stricter of the two, with something behind every id."""
    settings = Settings(
        data_dir=tmp_path_factory.mktemp("site"), database_url=postgres.new_database(), public_host="localhost"
    )
    site = Site.open(settings, SimulatedClock(HOUR + (DAYS + 1) * 86_400))
    migrate(site.database)
    server_pem(site)
    with site.database.write() as db:
        ensure_admin(db, TOKEN, HOUR)
    app = create_app(site)
    month = generated(CAMPUS[1], HOUR, DAYS, "UTC", Calendar(), seed=0).leq_db.round(1).reshape(DAYS, -1).tolist()
    with client(app, TOKEN) as admin:
        for path, body in [
            ("/sensors", {"id": "library", "timezone": "UTC", "latitude": 41, "longitude": 2}),
            ("/sensors", {"id": "empty", "timezone": "Australia/Lord_Howe"}),
            *[("/sensors/library/levels", levels("b", leq, HOUR + n * 86_400)) for n, leq in enumerate(month)],
            ("/sensors/library/plans", {}),
            ("/sensors/library/watches", {"first": "2026-02-10"}),
            ("/sensors/library/records", {"kind": "calibration_offset", "at": "2026-01-02", "offset_db": 0.8}),
            ("/sensors/library/exclusions", {"start": "2026-01-03T10:00", "end": "2026-01-03T10:10", "reason": "r"}),
            ("/alert-channels", {"kind": "webhook", "target": "http://127.0.0.1/never-called"}),
            ("/tokens", {"name": "spare"}),
        ]:
            assert (response := admin.post(API_PREFIX + path, json=body)).is_success, response.text
        Planner(site).catch_up()
        assert admin.get(f"{API_PREFIX}/plans/1").is_success
    yield app
    site.database.close()


@pytest.fixture(autouse=True)
def no_connections(monkeypatch):
    """PostgreSQL's driver does not go through these."""
    for owner, name in [(socket.socket, "connect"), (socket.socket, "connect_ex"), (socket, "getaddrinfo")]:
        monkeypatch.setattr(owner, name, lambda *address, **_: pytest.fail(f"the API reached out to {address}"))


def client(app, token):
    return TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"} if token else {})


def real_value(parameter):
    return {"id": "library", "name": "spare"}.get(parameter, "1")


def requests(app):
    """The documented query parameters, by method and path."""
    found = {
        (method.upper(), re.sub(r"{(\w+)}", lambda name: real_value(name[1]), path)): [
            parameter["name"] for parameter in operation.get("parameters", []) if parameter["in"] == "query"
        ]
        for path, methods in app.openapi()["paths"].items()
        for method, operation in methods.items()
        if path.startswith(API_PREFIX)
    }
    assert len(found) > 60
    return found


def test_every_route_refuses_a_missing_wrong_or_revoked_token(app):
    with client(app, TOKEN) as admin:
        revoked = admin.post(f"{API_PREFIX}/tokens", json={"name": "gone", "scope": "admin"}).json()["token"]
        assert admin.delete(f"{API_PREFIX}/tokens/gone").is_success
    for token in (None, "wrong", revoked):
        with client(app, token) as stranger:
            assert [request for request in requests(app) if stranger.request(*request).status_code != 401] == []


def test_a_read_only_token_reads_everything_and_changes_nothing(app):
    def everything():
        with app.state.site.database.read() as db:
            return {t.name: db.execute(select(t).order_by(*t.primary_key)).all() for t in all_tables().sorted_tables}

    with client(app, TOKEN) as admin:
        token = admin.post(f"{API_PREFIX}/tokens", json={"name": "reader"}).json()["token"]
    before = everything()
    with client(app, token) as reader:
        query = {"sensor": ["library", "empty"], "blocks": [16, 17], "from": "2026-01-05", "to": "2026-01-07"}
        query["threshold"] = 70
        for (method, path), names in requests(app).items():
            response = reader.request(method, path, params={name: query[name] for name in names if name in query})
            assert response.status_code == (200 if method == "GET" else 403), (method, path, response.text)
    assert everything() == before


def test_every_route_refuses_a_misspelt_parameter_and_lists_those_that_it_documents(app):
    with client(app, TOKEN) as admin:
        for (method, path), names in requests(app).items():
            response = admin.request(method, path, params={"strat": "2026-01-05"})
            assert response.status_code == 422, (method, path)
            assert set(response.json()["detail"].partition("; use ")[2].split(", ")) == set(names or ["none"]), path


def test_schemathesis_finds_no_server_error(app):
    schema = schemathesis.openapi.from_dict(app.openapi()).include(path_regex=f"^{API_PREFIX}")
    operations = [result.ok() for result in schema.get_all_operations()]
    # What deletes goes last, and the sensor last of all, so that the others find something there.
    operations.sort(key=lambda each: (each.method.upper() == "DELETE", each.path.endswith("{id}")))
    failures, statuses = {}, []
    with client(app, TOKEN) as admin:
        for operation in operations:
            try:
                fuzz(admin, operation, statuses)
            except Exception as error:
                failures[operation.label] = f"{error!r:.300} {getattr(error, '__notes__', '')!s:.900}"
    assert not failures, "\n\n".join(f"{label}: {failure}" for label, failure in failures.items())
    assert sum(status < 300 for status in statuses) > len(statuses) / 4, "too few requests got past validation"


def fuzz(admin, operation, statuses):
    modes = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

    @hypothesis.settings(
        max_examples=EXAMPLES, phases=[hypothesis.Phase.generate], suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(modes, st.randoms(use_true_random=True), CSV)
    def attempt(case, chance, lines):
        if chance.random() < 0.85:
            case.path_parameters = {name: real_value(name) for name in case.path_parameters or ()}
        query = dict(case.query or {})
        for parameter in operation.query:
            if parameter.name in PLAUSIBLE and chance.random() < 0.7:
                query[parameter.name] = chance.choice(PLAUSIBLE[parameter.name])
        case.query = query
        sent = case.as_transport_kwargs("http://127.0.0.1")
        body = {"content": "\n".join(lines)} if operation.path.endswith("/import") else {}
        if sent.get("json") is not None:
            body = {"content": json.dumps(sent["json"]), "headers": {"Content-Type": "application/json"}}
        hypothesis.note(f"{sent['url']} {sent['params']} {body}")
        response = admin.request(sent["method"], sent["url"], params=sent["params"], **body)
        statuses.append(response.status_code)
        assert response.status_code < 500, response.text

    attempt()
