"""Fleet health, alerts and their notices."""

import json
import threading
import time
from dataclasses import replace
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from aiosmtpd.controller import Controller
from sqlalchemy import event

from noisenap.alerts.channels import NewChannel, add_channel
from noisenap.alerts.delivery import deliver
from noisenap.alerts.worker import sweep
from noisenap.ingest.batches import Ingest
from noisenap.ingest.refusals import Incoming
from noisenap.sensors import NewSensor, add_sensor
from tests.conftest import NOW, on_both_databases
from tests.programs import free_port, wait_for
from tests.served import PlainSensor
from tests.server.fleet import Fleet, street

HOUR = 3600


@pytest.fixture
def fleet(site, api):
    return Fleet(site, api)


@pytest.fixture
def webhook():
    """A loopback mock that answers with the statuses in `failures` first."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.failures.pop(0) if server.failures else 200
            if status == 200:
                server.received.append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.failures, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hook/s3cret"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def open_kinds(fleet):
    sweep(fleet.site)
    return {alert["kind"]: alert["message"] for alert in fleet.api.get("/alerts?open=true").json()["items"]}


def report(box, **status):
    box.send("status", {"time": box.fleet.site.clock.now(), **status})


def test_a_sensor_asleep_on_schedule_is_overdue_only_after_its_promised_check_in(fleet):
    box = fleet.add()
    assert box.get("/health")["state"] == "new"
    box.call("PUT", "/schedule", {"blocks": [40], "block_minutes": 30})
    box.check_in()
    box.live(1)
    box.check_in(next_in=6 * HOUR)
    fleet.site.clock.set(box.now + 7 * HOUR - 1)
    assert (box.get("/health")["state"], open_kinds(fleet)) == ("asleep", {})
    fleet.site.clock.set(box.now + 7 * HOUR + 1)
    assert box.get("/health")["state"] == "overdue"
    assert open_kinds(fleet) == {"overdue": "it missed the check-in due at 2026-01-06 06:00 CET"}
    box.call("DELETE", "/credentials")
    assert (box.get("/health")["state"], open_kinds(fleet)) == ("revoked", {})


@on_both_databases
@pytest.mark.parametrize(
    ("status", "kind", "message"),
    [
        ({"battery_v": 3.4}, "battery", "3.40 V"),
        ({"faults": ["meter-flat", "ntp-silent"]}, "meter", "reports meter-flat"),
        ({"time": NOW - 1200}, "clock", "20 minutes behind"),
        ({"time": None, "faults": ["clock-unknown"]}, "clock", "NTP"),
    ],
)
def test_what_a_sensor_reports_opens_an_alert_and_recovery_closes_it(fleet, status, kind, message):
    box = fleet.add()
    fleet.site.clock.set(NOW)
    report(box, **status)
    found = open_kinds(fleet)
    assert list(found) == [kind]
    assert message in found[kind]
    report(box, battery_v=4.0)
    assert open_kinds(fleet) == {}
    assert fleet.api.get("/alerts").json()["items"][0]["closed_at"] == "2026-01-01T01:01:00Z"


def test_a_battery_that_hovers_at_its_threshold_gives_one_alert(fleet):
    box = fleet.add()
    for volts in (3.49, 3.52, 3.48, 3.55):
        report(box, battery_v=volts)
        assert "battery" in open_kinds(fleet)
    assert [alert["message"] for alert in fleet.api.get("/alerts").json()["items"]] == ["its battery is at 3.55 V"]


def test_a_sensor_that_has_stopped_for_its_battery_is_not_called_measuring(fleet):
    box = fleet.add()
    report(box, battery_v=3.1, faults=["battery-low"])
    assert open_kinds(fleet) == {"battery": "its battery is at 3.10 V, too low to measure"}
    assert box.get("/health")["state"] == "faulty"


def test_minutes_from_the_future_show_a_wrong_clock_without_any_status(fleet):
    box = fleet.add()
    box.send("levels", {"runs": [{"start": box.now + 86_400, "leq": [50]}]})
    assert "future" in open_kinds(fleet)["clock"]


def test_a_schedule_is_missed_only_once_the_sensor_has_checked_in_without_it(fleet):
    box = fleet.add()
    box.check_in()
    box.call("PUT", "/schedule", {"blocks": [16], "block_minutes": 30})
    fleet.site.clock.set(box.now + HOUR)
    assert open_kinds(fleet) == {}
    report(box)
    fleet.site.clock.set(box.now + 2 * HOUR)
    assert "version 1" in open_kinds(fleet)["schedule"]
    box.now += 2 * HOUR
    box.check_in()
    assert open_kinds(fleet) == {}


def test_a_client_that_never_goes_quiet_misses_its_schedule_too(fleet):
    box = fleet.add()
    box.call("PUT", "/schedule", {"blocks": [16], "block_minutes": 30})
    found = []
    for hours in (1, 9):
        fleet.site.clock.set(box.now + hours * HOUR)
        report(box)
        found.append(list(open_kinds(fleet)))
    assert found == [[], ["schedule"]]


@on_both_databases
def test_a_loud_night_within_an_outage_is_told_once_when_its_readings_arrive(fleet, webhook):
    sound = street(days=4)
    sound.leq_db[2 * 1440 : 2 * 1440 + 7 * 60] += 20
    box = fleet.add(sound=sound, limits={"lnight": 60})
    fleet.api.post("/alert-channels", json={"kind": "webhook", "target": webhook.url})
    box.live(1)
    assert open_kinds(fleet) == {}
    box.live(3, at_once=3)
    assert open_kinds(fleet) == open_kinds(fleet) == {}
    while deliver(fleet.site):
        pass
    assert [notice["event"] for notice in webhook.received] == ["opened", "closed"]
    assert webhook.received[0]["text"].startswith("a: Lnight on 2026-01-07 was 7")


def test_a_notice_has_a_new_id_even_where_its_alerts_number_is_used_again(fleet, webhook):
    fleet.api.post("/alert-channels", json={"kind": "webhook", "target": webhook.url})
    for hours in (1, 2):
        box = fleet.add()
        fleet.site.clock.set(box.now + hours * HOUR)
        report(box, battery_v=3)
        sweep(fleet.site)
        deliver(fleet.site)
        box.call("DELETE", "")
    assert len({notice["id"] for notice in webhook.received}) == 2


def test_a_loud_night_opens_its_limits_alert_and_a_quiet_one_closes_it(fleet):
    sound = street(days=3)
    sound.leq_db[1440 : 1440 + 7 * 60] += 20
    box = fleet.add(sound=sound, limits={"lnight": 60, "lday": 80})
    found = []
    for _ in range(3):
        box.live(1)
        found.append(open_kinds(fleet))
    assert [list(kinds) for kinds in found] == [[], ["limit-lnight"], []]
    assert found[1]["limit-lnight"].startswith("Lnight on 2026-01-06 was 7")


@pytest.mark.parametrize("end", ["2026-01-05T11:00", "2026-01-06T00:00"])
def test_a_day_is_judged_again_once_its_lawnmower_is_excluded(fleet, end):
    sound = street(days=1)
    sound.leq_db[10 * 60 : 11 * 60] += 35
    box = fleet.add(sound=sound, limits={"lday": 70})
    box.live(1)
    assert list(open_kinds(fleet)) == ["limit-lday"]
    box.call("POST", "/exclusions", {"start": "2026-01-05T10:00", "end": end, "reason": "Lawnmower"})
    fleet.planner.catch_up()
    assert open_kinds(fleet) == {}


def test_a_sleeping_sensor_alerts_on_an_estimate_and_on_a_shift_in_level(fleet):
    sound = street(days=45)
    sound.leq_db[35 * 1440 :] += 8
    box = fleet.add(sound=sound, limits={"lden": 66})
    box.live(28, at_once=28)
    box.live(6, at_once=6)
    assert open_kinds(fleet) == {}
    box.live(8)
    assert box.hours_measured(box.today - box.today.resolution) <= 3
    found = open_kinds(fleet)
    assert set(found) == {"drift", "limit-lden"}
    assert "is estimated at" in found["limit-lden"]


def test_a_flat_microphone_is_faulty_although_its_sensor_is_online(fleet):
    sound = street(days=1)
    box = fleet.add(sound=replace(sound, leq_db=np.full(len(sound), 47.1)))
    box.live(1)
    assert list(open_kinds(fleet)) == ["stuck"]
    assert box.get("/health")["state"] == "faulty"


@on_both_databases
def test_a_webhook_gets_one_notice_for_each_change_in_order_despite_failures(fleet, webhook, monkeypatch):
    box = fleet.add()
    assert fleet.api.post("/alert-channels", json={"kind": "webhook", "target": webhook.url}).status_code == 201
    for volts in (3.0, 3.0, 3.1, 4.0, 4.0):
        report(box, battery_v=volts)
        sweep(fleet.site)
    webhook.failures = [500]
    assert deliver(fleet.site)
    [channel] = fleet.api.get("/alert-channels").json()["items"]
    assert (channel["waiting"], channel["last_error"]) == (2, "the webhook answered 500")
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    while deliver(fleet.site):
        pass
    assert [(notice["event"], notice["sensor_id"]) for notice in webhook.received] == [("opened", "a"), ("closed", "a")]
    assert "s3cret" not in fleet.api.get("/alert-channels").text + fleet.api.get("/changes").text


def test_many_alerts_at_once_come_in_one_mail(new_site):
    mails = []

    class Inbox:
        async def handle_DATA(self, _server, _session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    mail_server = Controller(Inbox(), hostname="127.0.0.1", port=free_port())
    site = new_site(smtp_url=f"smtp://127.0.0.1:{mail_server.port}")
    with site.database.write() as db:
        add_channel(db, NewChannel(kind="email", target="noise@example.edu"), site.settings, site.author("test"))
        for name in "abc":
            add_sensor(db, NewSensor(id=name, timezone="UTC"), site.author("test"))
    Ingest(site).handle([Incoming(name, "status", b'{"batch": "s", "battery_v": 3}') for name in "abc"])
    sweep(site)
    mail_server.start()
    try:
        deliver(site)
    finally:
        mail_server.stop()
    [mail] = mails
    assert (mail["To"], mail["Subject"]) == ("noise@example.edu", "[noisenap] 3 alerts changed")
    assert "b: its battery is at 3.00 V" in mail.get_content()


@pytest.mark.parametrize(
    ("kind", "target", "cause"),
    [
        ("webhook", "file:///tmp/hook", "https://"),
        ("webhook", "http://hooks.invalid/x", "https://"),
        ("email", "a@b.invalid,c@d.invalid", "not a mail address"),
        ("email", "a@b.invalid", "NOISENAP_SMTP_URL"),
    ],
)
def test_an_unusable_channel_is_refused_with_the_cause(api, kind, target, cause):
    response = api.post("/alert-channels", json={"kind": kind, "target": target})
    assert response.status_code == 422
    assert cause in response.json()["detail"]


@on_both_databases
def test_listing_takes_as_many_queries_for_many_sensors_as_for_one(fleet):
    def queries():
        seen = []
        event.listen(fleet.site.database.engine, "before_cursor_execute", note := lambda *_: seen.append(1))
        listed = fleet.api.get("/sensors").json()["items"]
        event.remove(fleet.site.database.engine, "before_cursor_execute", note)
        return len(seen), listed

    def add(sensor_id):
        box = fleet.add(sensor_id, sound=street(days=1))
        box.call("PUT", "/schedule", {"blocks": [16], "block_minutes": 30})
        box.call("POST", "/records", {"kind": "calibration_offset", "at": "2025-01-01", "offset_db": 1})
        box.send("levels", {"runs": [{"start": box.now - HOUR, "leq": [40, 80]}]})
        box.check_in()

    add("first")
    for_one, _ = queries()
    for number in range(12):
        add(f"sensor-{number}")
    for_many, listed = queries()
    assert for_many == for_one
    assert [sensor["health"]["latest_hour"]["leq"] for sensor in listed] == [77.99] * 13


def test_metrics_count_states_and_alerts(fleet):
    report(fleet.add(), battery_v=3)
    fleet.add("b")
    sweep(fleet.site)
    lines = fleet.api.get("/metrics").text.splitlines()
    assert {'noisenap_sensors{state="new"} 1.0', 'noisenap_open_alerts{kind="battery"} 1.0'} <= set(lines)


def test_a_running_server_tells_a_webhook_that_was_added_from_the_command_line(served, webhook):
    assert served.cli("alert", "notify", "-", input=webhook.url).returncode == 0
    with PlainSensor(served.mqtt_port, "weak", served.add_sensor("weak")) as sensor:
        sensor.send("status", {"batch": "s", "battery_v": 3.1})
    wait_for(lambda: any(notice["sensor_id"] == "weak" for notice in webhook.received), what="the notice")
    assert webhook.received[0]["event"] == "test"
    assert "3.10 V" in served.cli("alert", "list", "--sensor", "weak").stdout
    [channel] = json.loads(served.cli("alert", "channels", "--json").stdout)["channels"]
    assert served.cli("alert", "remove", channel["id"]).returncode == 0
    assert served.api.get("/alert-channels").json()["items"] == []
