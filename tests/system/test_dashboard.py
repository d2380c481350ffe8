"""The dashboard in real Chromium."""

import io
import re
import threading
import time
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import uvicorn
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import expect

from noisenap.dashboard import sign_in_link
from noisenap.serve.web import create_app
from noisenap.simulation.sensor import SimulatedSensor
from noisenap.tokens import ensure_admin
from noisenap_analysis.series import local_time
from tests.browser import chromium
from tests.programs import free_port, wait_for
from tests.served import TOKEN
from tests.server.fleet import ZONE, Fleet, street

HOSTILE = "<script>alert(1)</script>"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def context():
    with chromium() as browser:
        # Far from the sensors' zone, so that any time shown on the browser's clock is wrong.
        yield browser.new_context(timezone_id="Pacific/Auckland", viewport={"width": 1280, "height": 900})


@pytest.fixture
def page(context):
    """Fails the test on any console error or warning, any alert(), and any request that leaves the machine."""
    context.clear_cookies()
    page = context.new_page()
    page.set_default_timeout(45_000)
    page.problems = problems = []
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (dialog.type == "confirm" or problems.append("alert"), dialog.accept()))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []


@contextmanager
def other_site(content, media_type):
    """Answers every GET with that content. Gives its URL and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@contextmanager
def signed_in(page, site):
    """Serves the site from this process, so that a fleet can be run by hand. Gives that fleet."""
    with site.database.write() as db:
        ensure_admin(db, TOKEN, 0)
    app = create_app(site)
    server = uvicorn.Server(uvicorn.Config(app, port=site.settings.http_port, log_config=None, ws="none"))
    threading.Thread(target=server.run, daemon=True).start()
    wait_for(lambda: server.started)
    page.goto(sign_in_link(site, "admin"))
    yield Fleet(site, TestClient(app, "http://127.0.0.1/api/v1", headers={"Authorization": f"Bearer {TOKEN}"}))
    page.goto("about:blank")
    server.should_exit = True


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, form, **values):
    for name, value in values.items():
        page.locator(f'#{form} [name="{name}"]').fill(str(value))


def test_from_signing_in_to_a_schedule_that_a_simulated_sensor_confirms(served, page, tmp_path):
    sign_in(page, f"{served.url}/setup")
    fill(page, "new-sensor", id="browsed", name=HOSTILE, timezone=ZONE, latitude=41.4, longitude=2.1)
    press(page, "Add the sensor")
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    page.get_by_label("WiFi network").fill("it's $HOME")
    expect(page.locator("#flash-command")).to_contain_text("""--wifi='it'"'"'s $HOME'""")

    # Enough to plan on, but too little for the planner to push a plan by itself.
    sound = street(date.today() - timedelta(23), 21).coarsened(1800)
    rows = zip(sound.instants.tolist(), sound.leq_db, strict=True)
    (tmp_path / "meter.csv").write_text(
        "time,laeq\n" + "".join(f"{local_time(at, ZONE)},{db:.1f}\n" for at, db in rows)
    )
    page.get_by_label("File", exact=True).set_input_files(tmp_path / "meter.csv")
    press(page, "Preview")
    expect(page.locator("[data-field=added]")).to_have_text(f"{len(sound) * 30:,}")
    assert served.api.get("/sensors/browsed/health").json()["latest_hour"] is None
    press(page, "Import")
    expect(page.get_by_role("link", name="See the levels")).to_be_visible()

    press(page, "New broker password")
    expect(page.locator("#password")).not_to_be_empty()
    password, now = page.locator("#password").text_content(), int(time.time()) // 60 * 60
    sensor = SimulatedSensor("browsed", password, "127.0.0.1", served.mqtt_port, lambda _: (55.0, 60.0), now)

    def confirm():
        expect(page.locator("#status h2")).to_contain_text("Pending")
        assert sensor.check_in(), sensor.error
        expect(page.locator("#status h2")).to_contain_text("Confirmed")
        return list(sensor.schedule.blocks)

    def chosen():
        return page.locator(".strip :checked").evaluate_all("boxes => boxes.map(box => +box.value)")

    page.get_by_role("link", name="Schedule", exact=True).click()
    fill(page, "plan", amount=2)
    press(page, "Plan")
    expect(page.locator("#forecast h3")).to_contain_text("Preview of the plan")
    expect(page.locator("#trade-off .chart")).to_have_count(2)
    planned = chosen()
    assert 0 < len(planned) <= 4 and served.api.get("/sensors/browsed/schedule").json()["blocks"] is None
    press(page, "Push to the sensor")
    assert confirm() == planned

    error = page.locator("[data-forecast=lden] .figure")
    planned_error = error.text_content()
    free = next(block for block in range(38) if not set(range(block, block + 10)) & set(planned))
    page.locator(f"rect[data-block='{free}']").hover()
    page.mouse.down()
    page.locator(f"rect[data-block='{free + 8}']").hover()
    page.mouse.up()
    page.locator(".strip input").nth(free + 8).focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    edited = sorted([*planned, *range(free, free + 10)])
    assert chosen() == edited
    expect(page.locator("[data-forecast=hours] .figure")).to_have_text(f"{len(edited) / 2:g} h")
    assert float(error.text_content().split()[0]) < float(planned_error.split()[0])
    press(page, "Push to the sensor")
    assert confirm() == edited

    press(page, "Restore version 1")
    assert confirm() == planned

    page.goto(f"{served.url}/?search=browsed")
    expect(page.locator("#sensor-browsed")).to_have_text(HOSTILE)
    expect(page.locator("#map text").get_by_text(HOSTILE)).to_be_visible()
    page.locator("#map .marker path").click()
    expect(page.locator("#levels .fine")).to_be_visible()
    with page.expect_popup() as opened:
        page.locator("main").get_by_role("link", name="Report").click()
    expect(opened.value.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    opened.value.close()


def test_a_form_posted_from_another_site_is_refused(served, page):
    password = served.add_sensor("targeted")
    sign_in(page, served.url)
    form = f'<form method="post" action="{served.url}/api/v1/sensors/targeted/credentials"><button>Win</button></form>'
    # Another port is the hard case: the browser counts it as the same site, and sends the cookie along.
    with other_site(form.encode(), "text/html") as (url, _):
        page.goto(url)
        with page.expect_response(re.compile("credentials")) as answer:
            press(page, "Win")
        assert answer.value.status == 403 and "noisenap" in answer.value.request.all_headers()["cookie"]
    expect(page.get_by_text("came from another site")).to_be_visible()
    assert "403" in page.problems.pop()
    assert SimulatedSensor("targeted", password, "127.0.0.1", served.mqtt_port, None, int(time.time())).check_in()


def test_levels_zoom_in_local_time_and_every_page_fits_a_phone(new_site, page):
    site = new_site(http_port=free_port())
    with signed_in(page, site) as fleet:
        box = fleet.add(name="A rather long name for a sensor on a wall", latitude=41.4, longitude=2.1)
        box.live(28, at_once=28)
        box.live(4, at_once=4)
        page.goto(f"{site.settings.http_url}/sensors/a?first=2025-11-01")
        step = page.locator("#step")
        expect(step).to_have_text("Leq of each day")
        days = box.get("/estimates", **{"from": "2025-11-01"})["days"]
        assert page.locator("#levels .day.estimated").count() == sum(day["estimated"] for day in days) > 0

        chart = page.locator("#levels .chart > svg")
        plot = chart.bounding_box()
        page.mouse.move(plot["x"] + plot["width"] * 0.9, plot["y"] + 50)
        page.mouse.down()
        page.mouse.move(plot["x"] + plot["width"] * 0.99, plot["y"] + 50, steps=3)
        page.mouse.up()
        expect(step).to_have_text("Leq of each 10 minutes")
        expect(page.locator("#levels rect.asleep").first).to_be_visible()
        page.get_by_role("button", name="Zoom in").press("Enter")
        expect(step).to_have_text("Leq of each 5 minutes")
        press(page, "Reset")
        expect(step).to_have_text("Leq of each day")

        # Of the 97 days shown, 5 January is the 66th.
        heat = page.locator(".heat > svg > rect")
        size = heat.bounding_box()
        heat.click(position={"x": size["width"] * 65.5 / 97, "y": size["height"] * 8.5 / 24}, force=True)
        expect(step).to_have_text("Leq of each minute")
        chart.hover(position={"x": plot["width"] * 0.35, "y": 20}, force=True)
        hour, minute, level = re.fullmatch(r"Mon 5 Jan (08):(\d\d): (.*) dB\(A\)", page.inner_text("#tip")).groups()
        assert float(level) == box.sound.leq_db[int(hour) * 60 + int(minute)]

        with page.expect_download() as download:
            press(page, "Download measured levels")
        assert download.value.path().read_text().count("\n") == 1 + box.measured.sum()

        page.set_viewport_size({"width": 360, "height": 740})
        for path in ("/", "/alerts", "/report", "/setup", "/sensors/a", "/sensors/a/schedule", "/sensors/a/setup"):
            page.goto(site.settings.http_url + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_set_up_forms_the_table_and_map_tiles(new_site, page):
    Image.new("RGB", (256, 256)).save(tile := io.BytesIO(), "png")
    with other_site(tile.getvalue(), "image/png") as (tiles_url, asked):
        site = new_site(http_port=free_port(), map_tiles=tiles_url + "/{z}/{x}/{y}.png")
        with signed_in(page, site) as fleet:
            url, toast = site.settings.http_url, page.locator("#toast")
            box = fleet.add("north", latitude=51.5007, longitude=-0.1246, place="Gone soon", limits={"leq": 70})
            fleet.add("south")

            page.goto(url)
            # That point's tile at zoom 17, by OpenStreetMap's formula for tile names.
            expect(page.locator(".map-tiles img[src$='/17/65490/43588.png']")).to_have_js_property("naturalWidth", 256)
            page.get_by_role("link", name="Sensor", exact=True).click()
            expect(page.locator("tbody th a")).to_have_text(["south", "north"])
            page.get_by_role("searchbox").fill("gone")
            expect(page.locator("tbody th a")).to_have_text(["north"])
            assert all(path.startswith("/17/") for path in asked)

            page.goto(f"{url}/sensors/north/setup")
            fill(page, "limits", **{"limits.lden": 62.5, "limits.leq": ""})
            press(page, "Save limits")
            expect(toast).to_have_text("The limits are saved.")
            fill(page, "details", place="", tags="a, b c", timezone="Madrid")
            press(page, "Save details")
            expect(page.locator("#details .error")).to_contain_text('"Madrid" is not a time zone')
            assert "422" in page.problems.pop()
            fill(page, "details", timezone="Europe/Dublin")
            press(page, "Save details")
            expect(toast).to_have_text("The details are saved.")
            saved = {"limits": {"lden": 62.5}, "place": None, "tags": ["a", "b c"], "latitude": 51.5007}
            assert saved.items() <= box.get("").items()

            for count, (first, last) in enumerate([("2026-03-30", "2026-04-06"), ("2026-08-01", "2026-08-31")], 1):
                fill(page, "dates", first=first, last=last)
                press(page, "Add the dates")
                expect(page.locator("#calendar li")).to_have_count(count)
            press(page, "Remove the dates from 2026-03-30")
            expect(page.locator("#calendar li")).to_have_count(1)
            assert box.get("")["calendar"] == [{"first": "2026-08-01", "last": "2026-08-31", "day_type": "holiday"}]

            page.locator("#record [name=kind]").select_option("calibration_check")
            fill(page, "record", reference_db=94, measured_db=93.2)
            press(page, "Add the record")
            expect(page.locator("#records")).to_contain_text("An offset of +0.8 dB")
            fill(page, "exclusion", start="2026-01-02T09:00", end="2026-01-02T10:00", reason="Mower")
            press(page, "Leave it out")
            expect(page.locator("#exclusions")).to_contain_text("2 Jan 2026, 09:00 to 2 Jan 2026, 10:00: Mower")

            page.goto(f"{url}/sensors/north/schedule")
            fill(page, "watch", first="2026-06-23")
            press(page, "Add a watch")
            expect(page.locator("#watches")).to_contain_text("Tue 23 Jun 2026")
            press(page, "Always on")
            expect(page.locator("#status [aria-current]")).to_have_text("Always on")

            page.goto(f"{url}/setup")
            page.locator("#channel [name=kind]").select_option("webhook")
            fill(page, "channel", target=f"{tiles_url}/hook")
            press(page, "Add")
            expect(page.locator("#channels li")).to_have_count(1)
            fill(page, "new-token", name="guest")
            press(page, "Make a token")
            expect(page.locator("#secret")).not_to_be_empty()
            bearer = {"Authorization": f"Bearer {page.locator('#secret').text_content()}"}
            assert fleet.api.get("/sensors", headers=bearer).status_code == 200
            press(page, "Revoke guest")
            expect(page.locator("#tokens")).to_contain_text("Revoked")
            assert fleet.api.get("/sensors", headers=bearer).status_code == 401
            press(page, "Sign out")
            expect(page.get_by_label("Token")).to_be_visible()
