import json
import re
import shlex
from datetime import date
from html import escape, unescape

import numpy as np
import pytest
from fastapi.testclient import TestClient

from noisenap.alerts.ledger import open_alerts, settle
from noisenap.clock import utc
from noisenap.dashboard import sign_in_link
from noisenap.ingest.presence import Presence
from noisenap.ingest.refusals import Incoming
from noisenap.sensors import get_sensor
from noisenap_analysis.series import Series
from tests.server.fleet import ZONE, Fleet, street

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def pages(site, api):
    client = TestClient(api.app, "http://127.0.0.1")
    client.get(sign_in_link(site, "admin"))
    return client


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", html)).split())


def embedded(page, name):
    return json.loads(re.search(rf'id="{name}".*?application/json"[^>]*>(.*?)</script>', page.text, re.DOTALL)[1])


def steps(page):
    return [text.split(": ")[1] if "dB" not in text else "measured" for text in embedded(page, "readouts")]


def days(pages, first, end):
    """What the chart of a long span says of each day."""
    page = pages.get("/sensors/a/trace", params={"from": first, "to": end})
    return dict(title.split(": ") for title in re.findall(r"<title>\w+ (.*?)</title>", page.text))


def listed(pages, **query):
    return re.findall(r'<a id="sensor-([^"]+)"', pages.get("/", params=query).text)


def steady(level_db, days=2):
    like = street(days=days)
    return Series(like.start, 60, ZONE, level_db + np.resize([0.1, -0.1], len(like)))


def test_an_empty_install_says_what_to_do_first(api, pages):
    assert "Add the first sensor" in pages.get("/").text
    api.post("/sensors", json={"id": "a", "timezone": "UTC"})
    assert "No levels yet" in pages.get("/sensors/a").text
    assert "after 28 complete days" in words(pages.get("/sensors/a/schedule").text)


def test_the_fleet_is_judged_searched_sorted_and_paged(site, api, pages):
    fleet = Fleet(site, api)
    # A steady level gives an Lden that is 6.4 dB higher.
    for sensor_id, level_db in (("loud", 60), ("near", 57), ("quiet", 50)):
        box = fleet.add(
            sensor_id, steady(level_db), limits={"lden": 64}, place=f"{sensor_id} yard", latitude=1, longitude=2
        )
        box.call("POST", "/records", {"kind": "setup", "tolerance_db": 1})
        box.live(1)
    for number in range(50):
        api.post("/sensors", json={"id": f"spare-{number:02}", "timezone": "UTC"})

    markers = embedded(pages.get("/"), "markers")
    assert {one["id"]: one["verdict"] for one in markers} == {"loud": "above", "near": "undetermined", "quiet": "below"}
    assert markers[0]["lden"] == pytest.approx(66.4, abs=0.05)
    assert listed(pages, show="above") == ["loud"]
    assert listed(pages, search="YARD qui") == ["quiet"]
    assert listed(pages, sort="lden")[:3] == ["quiet", "near", "loud"]
    assert listed(pages, sort="-latest")[:3] == ["loud", "near", "quiet"]
    assert listed(pages, page=2) == ["spare-47", "spare-48", "spare-49"]

    site.clock.set(site.clock.now() + 86_400)
    assert listed(pages, show="attention") == ["loud", "near", "quiet"]
    assert "Overdue since 6 Jan 2026, 06:00" in words(pages.get("/").text)


def test_alerts_show_on_the_fleet_the_sensor_and_their_own_page_until_they_close(site, api, pages):
    api.post("/sensors", json={"id": "a", "timezone": ZONE})

    def hold(**kinds):
        with site.database.write() as db:
            sensor = get_sensor(db, "a")
            settle(db, sensor, open_alerts(db, [sensor.key]).get(sensor.key, []), kinds, site.clock.now())

    hold(battery="its battery is low")
    assert listed(pages, show="attention") == ["a"] and "Its battery is low." in pages.get("/sensors/a").text
    assert "Its battery is low. 1 Jan 2026, 02:01 Still open" in words(pages.get("/alerts").text)
    hold()
    assert "No alert is open" in pages.get("/alerts").text
    assert "Its battery is low." in pages.get("/alerts?closed=true").text


def test_an_operator_sees_what_is_not_being_stored(site, api, pages):
    box = Fleet(site, api).add()
    box.send("status", {"faults": ["flash-write"], "dropped_minutes": 1200})
    box.fleet.ingest.handle([Incoming("a", "levels", HOSTILE.encode())])
    heading = words(pages.get("/sensors/a").text)
    assert "reports flash-write" in heading and "1,200 lost to a full flash" in heading
    page = pages.get("/alerts").text
    assert "a 5 Jan 2026, 00:00" in words(page) and escape(HOSTILE) in page

    assert "not taking readings" in pages.get("/").text
    with site.database.write() as db:
        Presence().beat(db, True, {})
    assert "not taking readings" not in pages.get("/").text


def test_the_rest_of_today_is_not_drawn_as_missing(site, api, pages):
    box = Fleet(site, api).add()
    box.measure(box.now + 10 * 3600)
    site.clock.set(box.now + 2 * 3600)
    [cells] = embedded(pages.get("/sensors/a"), "heat")
    assert cells[20:] == ["missing"] * 4 + ["still to come"] * 24


def test_the_apis_reference_loads_nothing_from_another_site(api):
    page = TestClient(api.app).get("/docs")
    assert "POST /api/v1/sensors Register a sensor" in words(page.text)
    assert "timezone (body, required)" in words(page.text)
    assert not re.search(r'(src|href)="(?!/\w|#)', page.text)
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]


def test_measured_estimated_asleep_and_missing_are_told_apart(site, api, pages):
    box = Fleet(site, api).add(settings={"request": {"audit_every_days": 0}})
    box.live(28, at_once=28)
    box.live(5, at_once=5)
    box.call("POST", "/exclusions", {"start": "2026-01-10", "end": "2026-01-11", "reason": "storm"})
    blocks, slept = box.get()["blocks"], {"first": "2026-02-05", "last": "2026-02-05"}
    [estimate] = box.get("/estimates", **{"from": "2026-02-05", "to": "2026-02-06"})["days"]

    page = pages.get("/sensors/a", params=slept)
    assert f"Lden all periods ≈ {estimate['lden']:.1f} dB(A) {estimate['lden_low']:.1f}" in words(page.text)
    assert 'class="figure measured"' not in page.text
    assert steps(page)[::30] == ["measured" if block in blocks else "asleep" for block in range(48)]
    [cells] = embedded(page, "heat")
    assert [block for block, cell in enumerate(cells) if cell != "asleep"] == blocks

    found = days(pages, "2025-11-01", "2026-02-06")
    assert found["1 Dec 2025"] == "missing, no Leq" and found["6 Jan 2026"].endswith("measured")
    assert found["5 Feb 2026"].startswith(f"{estimate['leq']:.1f} dB(A), estimated")
    assert set(steps(pages.get("/sensors/a/trace?from=2026-01-10T03:00&to=2026-01-10T05:00"))) == {"missing"}

    evaluation = box.get("/evaluation", blocks=[3, 17])
    edited = pages.get("/sensors/a/schedule", params={"blocks": [3, 17], "block_minutes": 30})
    assert f"Lden error {evaluation['quality']['lden_error_db']:.2f} dB" in words(edited.text)
    assert f"{evaluation['energy']['scheduled']['battery_days']:.0f} days" in words(edited.text)


def test_unusual_days_are_listed_and_a_silent_sensor_is_missing_not_asleep(site, api, pages):
    sound = street()
    sound.leq_db[23 * 1440 : 24 * 1440] = sound.leq_db[20 * 1440 : 21 * 1440]  # a Wednesday like a Sunday
    box = Fleet(site, api).add(sound=sound)
    box.live(28, at_once=28)
    box.live(3, at_once=3)
    learning = pages.get("/sensors/a", params={"last": "2026-01-31"})
    assert "Unusual days Wed 28 Jan 2026 sounded like a Sunday or holiday Export" in words(learning.text)

    site.clock.set(box.now + 30 * 86_400)
    page = pages.get("/sensors/a", params={"first": "2026-02-03", "last": "2026-03-01"})
    assert list(days(pages, "2025-12-01", "2026-03-02").values())[-25:] == ["missing, no Leq"] * 25
    assert "Lden all periods missing" in words(page.text) and "25 unknown" in words(page.text)


def test_without_a_model_a_day_that_was_slept_through_has_no_level(site, api, pages):
    box = Fleet(site, api).add(sound=street(days=4))
    box.call("PUT", "/schedule", {"blocks": list(range(4, 46))})
    box.live(4)
    page = pages.get("/sensors/a", params={"first": "2026-01-08", "last": "2026-01-08"})
    assert "Lden all periods asleep" in words(page.text) and "Leq all hours asleep" in words(page.text)
    assert days(pages, "2025-10-01", "2026-01-09")["8 Jan 2026"] == "asleep, no Leq"


@pytest.mark.parametrize(("day", "minutes"), [(date(2025, 3, 30), 1380), (date(2025, 10, 26), 1500)])
def test_a_day_on_which_the_clocks_change_is_drawn_whole(site, api, pages, day, minutes):
    Fleet(site, api).add(sound=street(day, 1)).live(1)
    readouts = embedded(pages.get("/sensors/a"), "readouts")
    assert len(readouts) == minutes and all("dB" in text for text in readouts) and " 23:59: " in readouts[-1]


def test_any_window_of_any_zone_and_step_can_be_drawn(site, api, pages):
    random, start = np.random.default_rng(0), 1_759_449_600  # 3 October 2025; Lord Howe's clocks move on the 5th
    site.clock.set(start + 4 * 86_400 + 1234)
    for name, zone, step in (
        ("a", "Asia/Kathmandu", 3600),
        ("b", "Australia/Lord_Howe", 1200),
        ("c", "Etc/GMT+12", 60),
    ):
        api.post("/sensors", json={"id": name, "timezone": zone})
        assert pages.get(f"/sensors/{name}/schedule").status_code == 200
        rows = (f"{utc(at)},{random.uniform(40, 70):.1f}\n" for at in range(start, start + 4 * 86_400, step))
        api.post(f"/sensors/{name}/import", content="time,leq\n" + "".join(rows)).raise_for_status()
        paths = [f"/sensors/{name}?first=2025-10-0{day}&last=2025-10-0{day}" for day in (1, 5, 7, 8)]
        for since in random.integers(start - 86_400, start + 4 * 86_400 + 9000, 10):
            paths.append(f"/sensors/{name}/trace?from={since}&to={since + int(10 ** random.uniform(0, 7))}")
        for path in paths:
            page = pages.get(path)
            assert page.status_code == 200 and not re.search(r"\bnan\b", page.text), path
    assert api.get("/report?from=2025-10-08").status_code == 200


def test_users_text_stays_text_on_every_page_and_in_the_flash_command(site, api, pages):
    texts = {"name": HOSTILE, "place": HOSTILE, "tags": [HOSTILE], "meter": "$(id); 'x", "latitude": 1, "longitude": 1}
    box = Fleet(site, api).add(sound=steady(50), **texts)
    box.call("POST", "/records", {"kind": "note", "note": HOSTILE})
    box.call("POST", "/exclusions", {"start": "2026-01-05T01:00", "end": "2026-01-05T02:00", "reason": HOSTILE})
    box.call("POST", "/watches", {"first": "2026-03-01", "reason": HOSTILE})
    box.call("PUT", "/schedule", {"blocks": [1], "reason": HOSTILE})
    box.live(1)
    for path in ("/", "/setup", "/report", "/report/view", "/sensors/a", "/sensors/a/schedule", "/sensors/a/setup"):
        page = pages.get(path, params={"search": HOSTILE})
        assert page.status_code == 200 and "<script>alert" not in page.text and "&lt;script&gt;" in page.text

    command = re.search(r'id="flash-command">(.*?)</code>', pages.get("/sensors/a/setup?wifi=-x `y`").text)[1]
    assert unescape(command).endswith("--wifi='-x `y`'")
    assert shlex.split(unescape(command))[:-1] == [
        "noisenap",
        "flash",
        "a",
        "--url=http://127.0.0.1",
        "--meter=$(id); 'x",
    ]


def test_a_mistake_is_answered_with_a_page_that_names_it(site, api, pages):
    Fleet(site, api).add(sound=steady(50)).live(1)
    for path, status, message in [
        ("/sensors/nobody", 404, 'no sensor "nobody"'),
        ("/sensors/a?first=2026-01-05&last=2026-01-01", 422, "after its last date"),
        ("/sensors/a?first=2000-01-01", 422, "choose dates that are closer"),
        ("/sensors/a?first=2030-01-01", 422, "has not begun"),
        ("/sensors/a?first=soon", 422, "valid date"),
        ("/sensors/a/schedule?plan=7", 404, "no plan 7"),
        ("/sensors/a/schedule?blocks=99&block_minutes=30", 422, "no block 99"),
        ("/sensors/a/setup?wifi=%03", 422, "Wifi"),
        ("/sensors/a/trace?from=2150-01-01", 422, "has not begun"),
        ("/?sort=colour", 422, "Sort"),
    ]:
        page = pages.get(path)
        assert page.status_code == status and message in words(page.text) and "Back to the fleet" in page.text, path
