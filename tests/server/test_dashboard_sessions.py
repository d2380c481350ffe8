import time

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from noisenap.dashboard import sessions, sign_in_link
from noisenap.store.tables.sessions import sessions as table
from noisenap.tokens import ensure_admin
from tests.conftest import NOW, on_both_databases
from tests.served import TOKEN

OURS = {"Origin": "http://127.0.0.1"}
SENSOR = {"id": "a", "timezone": "UTC"}


@pytest.fixture
def browser(api):
    return TestClient(api.app, "http://127.0.0.1", follow_redirects=False)


def sign_in(browser, token=TOKEN, **params):
    return browser.post("/sign-in", data={"token": token}, params=params, headers=OURS)


def is_signed_in(browser):
    statuses = browser.get("/").status_code, browser.get("/api/v1/sensors").status_code
    assert statuses in [(200, 200), (303, 401)]
    return statuses == (200, 200)


def test_every_page_needs_a_session_and_comes_back_after_it(browser):
    for path in ["/alerts", "/setup", "/report", "/report/view"] + [
        f"/sensors/a{tab}" for tab in ("", "/trace", "/schedule", "/setup")
    ]:
        assert browser.get(path).headers["location"].startswith("/sign-in?next=%2F")
    assert sign_in(browser, "wrong").status_code == 403
    assert not is_signed_in(browser)
    assert sign_in(browser, next="/alerts?closed=true").headers["location"] == "/alerts?closed=true"
    assert is_signed_in(browser)


def test_signing_in_never_leads_to_another_site(browser):
    for wanted in ("//example.org", "/\\example.org", "https://example.org", "/\t/example.org"):
        assert sign_in(browser, next=wanted).headers["location"] == "/"


def test_the_cookie_holds_no_token_and_the_database_holds_no_cookie(site, browser):
    cookie = sign_in(browser).headers["set-cookie"]
    assert TOKEN not in cookie and "HttpOnly" in cookie and "SameSite=lax" in cookie
    [secret] = browser.cookies.values()
    with site.database.read() as db:
        assert secret not in str(db.execute(select(table)).all())
    assert browser.get("/api/v1/sensors", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


def test_the_cookie_is_secure_behind_an_https_proxy(browser):
    headers = {"X-Forwarded-Proto": "https", "Origin": "https://127.0.0.1"}
    cookie = browser.post("/sign-in", data={"token": TOKEN}, headers=headers).headers["set-cookie"]
    assert cookie.startswith("__Host-") and "Secure" in cookie


@on_both_databases
def test_a_session_dies_with_its_token(site, api, browser):
    sign_in(browser, api.post("/tokens", json={"name": "ana", "scope": "admin"}).json()["token"])
    link = sign_in_link(site, "ana")
    assert is_signed_in(browser)
    api.delete("/tokens/ana")
    browser.get(link)
    assert not is_signed_in(browser)

    sign_in(browser)
    with site.database.write() as db:
        ensure_admin(db, "another-first-token", NOW)
    assert not is_signed_in(browser)


def test_signing_out_ends_the_session_on_the_server(browser):
    sign_in(browser)
    kept = dict(browser.cookies)
    browser.post("/sign-out", headers=OURS)
    browser.cookies.update(kept)
    assert not is_signed_in(browser)


def test_a_link_works_once_and_is_no_session_itself(site, browser):
    link = sign_in_link(site, "admin")
    browser.cookies.set("noisenap-8000", link.rpartition("/")[2])
    assert TOKEN not in link and not is_signed_in(browser)
    browser.cookies.clear()
    assert browser.get(link).headers["location"] == "/" and is_signed_in(browser)
    browser.cookies.clear()
    assert browser.get(link).status_code == 403 and not is_signed_in(browser)


def test_links_and_sessions_expire(site, browser, monkeypatch):
    link, now = sign_in_link(site, "admin"), time.time()
    monkeypatch.setattr(time, "time", lambda: now + sessions.LINK_S + 1)
    assert browser.get(link).status_code == 403
    sign_in(browser)
    [(name, secret)] = browser.cookies.items()
    monkeypatch.setattr(time, "time", lambda: now + sessions.LINK_S + sessions.SESSION_S + 2)
    assert browser.get("/api/v1/sensors", headers={"Cookie": f"{name}={secret}"}).status_code == 401


def test_a_request_from_another_site_changes_nothing(browser):
    foreign = [{"Origin": origin} for origin in ("null", "http://127.0.0.1:81", "http://127.0.0.1.example.org")]
    foreign += [{}, {"Sec-Fetch-Site": "same-site", **OURS}]
    for headers in foreign:
        assert browser.post("/sign-in", data={"token": TOKEN}, headers=headers).status_code == 403
    sign_in(browser)
    for headers in foreign:
        assert browser.post("/api/v1/sensors", json=SENSOR, headers=headers).status_code == 403
        assert browser.post("/sign-out", headers=headers).status_code == 403
    assert browser.post("/api/v1/sensors", json=SENSOR, headers=OURS).status_code == 201


def test_a_read_only_session_sees_everything_and_changes_nothing(api, browser):
    api.post("/sensors", json=SENSOR)
    sign_in(browser, api.post("/tokens", json={"name": "guest"}).json()["token"])
    for path in ("/", "/setup", "/sensors/a/setup", "/sensors/a/schedule"):
        page = browser.get(path)
        assert page.status_code == 200 and "<fieldset>" not in page.text and 'class="action"' not in page.text
    assert browser.delete("/api/v1/sensors/a", headers=OURS).status_code == 403


def test_pages_allow_no_inline_or_foreign_code(browser):
    policy = browser.get("/sign-in").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "http" not in policy and "*" not in policy
