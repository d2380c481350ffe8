import csv
import io
import json
import os
import re
import subprocess
import sys
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from noisenap.levels import importing, read_series
from noisenap.sensors import get_sensor
from tests.conftest import NOW, on_both_databases
from tests.programs import ROOT, shared
from tests.served import TOKEN
from tests.server.fleet import Fleet, street

MADRID = ZoneInfo("Europe/Madrid")
MONDAY = datetime(2025, 9, 8, tzinfo=MADRID)
GATE = "/sensors/gate"


def three_levels(clock):
    return 70 if 7 <= clock.hour < 19 else 60 if 19 <= clock.hour < 23 else 40


def level_file(level_at=three_levels, days=3, step=60, first=MONDAY):
    start = int(first.timestamp())
    clocks = (datetime.fromtimestamp(t, MADRID) for t in range(start, start + round(days * 86_400), step))
    return "time,laeq,lamax\n" + "".join(f"{t:%F %T},{level_at(t)},{level_at(t) + 5}\n" for t in clocks)


class Gate:
    """The sensor "gate", through the API."""

    def __init__(self, api, sensor_id="gate", **details):
        self.api, self.path = api, f"/sensors/{sensor_id}"
        api.post("/sensors", json={"id": sensor_id, "timezone": "Europe/Madrid", **details}).raise_for_status()

    def call(self, method, rest, status=200, body=None, content=None, since=None, **params):
        params |= {"from": since} if since else {}
        response = self.api.request(method, self.path + rest, params=params, json=body, content=content)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def get(self, rest, status=200, **params):
        return self.call("GET", rest, status, **params)

    def load(self, content, status=200, **params):
        return self.call("POST", "/import", status, content=content, **params)

    def add(self, rest, status=201, **body):
        return self.call("POST", rest, status, body)

    def leqs(self, **params):
        return [item["leq"] for item in self.get("/levels", **params)["items"]]

    def export(self, **params):
        return self.api.get(f"{self.path}/export", params=params).raise_for_status().content


@pytest.fixture
def gate(api):
    return Gate(api)


@on_both_databases
@pytest.mark.parametrize("step", [60, 3600])
def test_imported_levels_give_the_directives_figures(gate, step):
    done = gate.load(level_file(step=step))
    assert (done["added"], done["step_s"], done["end"]) == (4320, step, "2025-09-11T00:00:00+02:00")
    found = gate.get("/indicators", since="2025-09-09", to="2025-09-11")
    assert [day["date"] for day in found["days"]] == ["2025-09-09", "2025-09-10"]
    for figures in (found, *found["days"]):
        assert [figures[name] for name in ("leq", "lden", "lnight", "lmax", "l50")] == [67.13, 67.45, 40, 75, 65]
    assert (found["percentile_interval_s"], found["estimate"], found["coverage"]["night"]) == (step, None, 1)
    assert gate.get("/indicators", periods="france")["lnight"] > 50
    assert gate.get("/profiles")["daily"][0]["leq"][6:8] == [40, 70]
    assert gate.leqs(step="1d") == [67.13] * 3


def test_a_real_export_gives_the_same_lden_through_the_server(api):
    sensor = Gate(api, timezone="Europe/Dublin")
    with shared("data/exports/sonitus-hourly.tsv").open("rb") as file:
        api.post(f"{GATE}/import", params={"stamps": "end"}, files={"file": file}).raise_for_status()
    assert sensor.get("/indicators")["lden"] == 67.56


def test_seconds_are_stored_as_minutes_of_energy(gate):
    done = gate.load(level_file(lambda t: 40 if t.second % 2 else 80, days=130 / 86_400, step=1))
    assert [(item["leq"], item["lmax"]) for item in gate.get("/levels")["items"]] == [(76.99, 85)] * 2
    assert "Left out, being less than half measured: 1 minute." in done["notes"]


@on_both_databases
def test_import_is_repeatable_and_never_overwrites_unasked(gate):
    first = level_file(days=1)
    assert gate.load(first, dry_run=True)["added"] == 1440
    assert gate.leqs() == []
    gate.load(first)
    assert [gate.load(first)[count] for count in ("added", "unchanged", "conflicting")] == [0, 1440, 0]

    second = level_file(lambda t: 55 if (t.day, t.hour) == (8, 12) else three_levels(t), days=2)
    assert "would be refused" in gate.load(second, dry_run=True)["notes"][-1]
    refusal = gate.load(second, 409)
    assert "60 minutes from 2025-09-08 12:00:00+02:00" in refusal["detail"]
    assert len(gate.leqs(step="1h")) == 24
    assert gate.load(second, on_conflict="keep")["added"] == 1440
    assert gate.leqs(step="1h")[12] == 70
    assert gate.load(second, on_conflict="overwrite")["overwritten"] == 60
    assert gate.leqs(step="1h")[12] == 55


@on_both_databases
def test_an_import_that_fails_halfway_stores_nothing(gate, monkeypatch):
    def write_once(*arguments, write=importing.write_minutes):
        monkeypatch.setattr(importing, "write_minutes", lambda *_: 1 / 0)
        return write(*arguments)

    monkeypatch.setattr(importing, "_MINUTES_A_WRITE", 1000)
    monkeypatch.setattr(importing, "write_minutes", write_once)
    with pytest.raises(ZeroDivisionError):
        gate.load(level_file())
    assert gate.leqs() == []


def test_a_bad_file_stores_nothing_and_names_its_cause(gate):
    bad_cell = level_file(days=1) + "2025-09-09 00:00:00,6O.1,70\n"
    assert 'site.csv line 1442: "6O.1"' in gate.load(bad_cell, 422, name="site.csv")["detail"]
    future = level_file(first=datetime.fromtimestamp(NOW - 3600, MADRID), days=1)
    assert "from 2000 to now" in gate.load(future, 422)["detail"]
    assert "over 4,100 days" in gate.load("time,laeq\n2001-01-01 00:00,50\n2025-01-01 00:00,50\n", 422)["detail"]
    assert gate.leqs() == []


def test_a_dry_run_that_was_asked_for_wrongly_stores_nothing(gate):
    content, path = level_file(days=1, step=3600), f"{GATE}/import"
    assert "dry_run" in gate.load(content, 422, **{"dry-run": True})["detail"]
    assert "in the query" in gate.api.post(path, files={"file": content}, data={"dry_run": "1"}).json()["detail"]
    assert gate.leqs() == []


def test_a_file_that_curl_stripped_of_its_line_ends_is_told_so(gate):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = gate.api.post(f"{GATE}/import", content=level_file(days=1).replace("\n", ""), headers=form)
    assert "--data-binary" in answer.json()["detail"]


def test_hourly_data_stays_hourly_beside_minutes(site, gate):
    gate.load(level_file(days=1, step=3600))
    gate.load(level_file(days=1, first=MONDAY + timedelta(1)))
    for step in ("1m", "30m"):
        refusal = gate.get("/levels", 422, step=step)
        assert (refusal["field"], "up to 2025-09-09T00:00:00+02:00" in refusal["detail"]) == ("step", True)
    assert gate.get("/export", 422, step="1m")["field"] == "step"
    assert gate.get("/profiles", 422, block_minutes=30)["field"] == "block_minutes"
    assert [item["step_s"] for item in gate.get("/levels")["items"]] == [3600] * 24 + [60] * 1440
    assert len(gate.leqs(step="1h")) == 48
    assert len(gate.leqs(step="1m", since="2025-09-09")) == 1440
    intervals = [gate.get("/indicators", since=since)["percentile_interval_s"] for since in (None, "2025-09-09")]
    assert intervals == [3600, 60]
    with site.database.read() as db:
        fine = read_series(db, get_sensor(db, "gate"), int(MONDAY.timestamp()), NOW, fills_s=1800)
    assert (fine.step, fine.measured_s.sum()) == (60, 86_400)


def test_minutes_that_overwrite_hourly_history_are_known_as_minutes(gate, monkeypatch):
    monkeypatch.setattr(importing, "_MINUTES_A_WRITE", 1000)
    gate.load(level_file(days=1, step=3600))
    # One minute of each hour happens to equal the hour's level.
    done = gate.load(level_file(lambda t: three_levels(t) + t.minute - 20, days=1), on_conflict="overwrite")
    assert (done["unchanged"], done["overwritten"]) == (24, 24 * 59)
    assert gate.leqs(step="1m")[:60] == list(range(20, 80))
    assert gate.get("/indicators")["percentile_interval_s"] == 60


def test_an_hourly_level_does_not_fill_the_gaps_of_a_measured_hour(gate):
    gate.load(level_file(lambda t: 50 + t.minute, days=1 / 48))
    assert gate.load(level_file(days=1, step=3600), on_conflict="keep")["added"] == 23 * 60
    assert gate.leqs(step="1m", to="2025-09-08T01:00") == list(range(50, 80))


@on_both_databases
@pytest.mark.parametrize(("step", "limit"), [("30m", 1000), ("1d", 40), ("1w", 7)])
def test_pages_hold_every_step_once_across_gaps_and_clock_changes(gate, step, limit):
    for first, days in ((datetime(2024, 9, 2, tzinfo=MADRID), 84), (MONDAY, 14)):
        gate.load(level_file(days=days, step=1800, first=first))
    whole, page = gate.get("/levels", step=step), gate.get("/levels", step=step, limit=limit)
    items = page["items"]
    while page["next"]:
        page = gate.api.get(page["next"].removeprefix("/api/v1")).json()
        items += page["items"]
    assert (items, whole["next"]) == (whole["items"], None)
    assert len({item["start"] for item in items}) == len(items) == {"30m": 98 * 48, "1d": 98, "1w": 14}[step]
    assert None not in [item["leq"] for item in items]


@on_both_databases
def test_a_gateway_uploads_the_sensors_message_and_gets_its_receipt(gate):
    message = {
        "batch": "g",
        "runs": [{"start": NOW - 3660, "leq": [40, 80, None, 900]}, {"start": NOW + 6000, "leq": [50]}],
    }
    for _ in range(2):
        receipt = gate.add("/levels", 200, **message)
        assert (receipt["stored"], receipt["rejected"], receipt["retry"]) == (2, 1, [[NOW + 6000, NOW + 6060]])
    [hour] = gate.get("/levels", step="1h")["items"]
    assert (hour["start"], hour["leq"], hour["coverage"]) == ("2026-01-01T01:00:00+01:00", 76.99, 0.0333)
    assert (gate.leqs(step="1d"), gate.get("/indicators")["leq"]) == ([None], 76.99)
    assert gate.add("/levels", 422, batch="g", runs=[{"start": 61, "leq": [50]}])["field"] == "start"
    gate.call("DELETE", "/credentials", 204)
    gate.add("/levels", 409, **message)


def test_a_stuck_span_is_shown_but_stays_out_of_the_figures_of_any_part_of_it(gate):
    done = gate.load(level_file(lambda t: 47 if t.day == 9 else three_levels(t)))
    assert "Stuck on one level from 2025-09-09 00:00" in done["notes"][-1]
    assert (gate.get("/indicators")["lden"], gate.leqs(step="1d")) == (67.45, [67.13] * 2)
    part = {"since": "2025-09-09T10:00", "to": "2025-09-09T12:00"}
    assert (gate.get("/indicators", **part)["leq"], len(gate.get("/indicators", **part)["stuck"])) == (None, 1)
    assert [(item["leq"], item["stuck"]) for item in gate.get("/levels", step="1h", **part)["items"]] == [
        (47, True)
    ] * 2


def test_the_last_days_lden_leaves_out_a_stuck_span_that_began_the_day_before(site, api):
    sound = street(days=2)
    sound.leq_db[20 * 60 : (24 + 12) * 60] = 90
    box = Fleet(site, api).add("wet", sound)
    box.live(2, at_once=2)
    assert box.get("/indicators")["days"][-1]["lden"] is None
    assert box.get("/health")["schedule"]["latest_day"] is None


@on_both_databases
def test_an_exclusion_leaves_a_span_out_without_deleting_it(gate):
    gate.load(level_file(lambda t: 95 if (t.day, t.hour) == (9, 10) else three_levels(t)))
    loud = gate.get("/indicators")["lden"]
    mower = gate.add("/exclusions", start="2025-09-09T10:00:30", end="2025-09-09T11:00", reason="Lawnmower")
    found = gate.get("/indicators")
    assert (found["lden"], found["lmax"], found["exclusions"]) == (67.45, 75, [mower])
    assert (95 in gate.leqs(), gate.leqs(raw=True).count(95)) == (False, 60)
    assert gate.get("/exclusions")["items"] == [mower]
    gate.call("DELETE", f"/records/{mower['id']}", 404)
    gate.call("DELETE", f"/exclusions/{mower['id']}", 204)
    assert gate.get("/indicators")["lden"] == loud > 70
    assert gate.add("/exclusions", 422, start="2025-09-09", end="2025-09-09", reason="x")["field"] == "end"


@on_both_databases
def test_a_calibration_offset_is_applied_once_from_its_date(gate):
    gate.load(level_file(days=4))
    check = gate.add("/records", kind="calibration_check", at="2025-09-08T09:00", reference_db=94, measured_db=92.5)
    assert check["suggested_offset_db"] == 1.5
    gate.add("/records", kind="calibration_offset", at="2025-09-10", offset_db=-1)
    gate.add("/records", kind="calibration_offset", at="2025-09-09", offset_db=1.5)
    gate.add("/records", kind="meter_swap", at="2025-09-11")

    def nights():
        return [(day["lnight"], day["lmax"]) for day in gate.get("/indicators")["days"]]

    assert nights() == [(40, 75), (41.5, 76.5), (39, 74), (40, 75)]
    assert gate.leqs(raw=True, step="1d") == [67.13] * 4
    for raw in (False, True):
        assert gate.load(gate.export(raw=raw), on_conflict="overwrite")["unchanged"] == 4 * 1440
    assert nights() == [(40, 75), (41.5, 76.5), (39, 74), (40, 75)]
    gate.add("/records", 422, kind="move", offset_db=2)


def test_figures_carry_the_setup_and_the_moves_of_their_span(gate):
    gate.load(level_file())
    gate.add(
        "/records", kind="setup", at="2025-01-01", height_m=4, facade_correction_db=-3, floor_db=38, tolerance_db=2
    )
    gate.add("/records", kind="move", at="2025-09-10", note="To the roof", height_m=12)
    before, after = gate.get("/indicators", to="2025-09-10"), gate.get("/indicators")
    assert (before["setup"]["height_m"], before["records"]) == (4, [])
    assert after["setup"] == {"height_m": 12, "facade_correction_db": -3, "floor_db": 38, "tolerance_db": 2}
    assert (after["records"][0]["note"], after["lden"]) == ("To the roof", 67.45)
    assert {item["leq"] for item in gate.get("/levels")["items"] if item["near_floor"]} == {40}
    verdicts = [one["verdict"] for one in gate.get("/limits", against="lden=60,lden=66,lden=70")["items"]]
    assert verdicts == ["above", "undetermined", "below"]


def test_limits_default_to_the_sensors_own_and_then_to_the_whos(gate):
    gate.load(level_file(days=2.5))

    def counted():
        return [
            (*one["limit"].values(), one["above"], one["below"], one["undetermined"])
            for one in gate.get("/limits")["items"]
        ]

    assert counted() == [("lden", 53, 2, 0, 1), ("lnight", 45, 0, 3, 0)]
    gate.call("PATCH", "", body={"limits": {"lday": 72}})
    assert counted() == [("lday", 72, 0, 2, 1)]


def test_events_come_in_pages(gate):
    gate.load(level_file())
    page = gate.get("/events", threshold=65, limit=2)
    rest = gate.api.get(page["next"].removeprefix("/api/v1")).json()
    assert [event["start"][:13] for event in page["items"] + rest["items"]] == [
        f"2025-09-{d:02}T07" for d in (8, 9, 10)
    ]
    assert (page["count"], rest["next"]) == (3, None)
    assert gate.get("/events", threshold=65, since="2024-01-01", to="2024-01-02")["count"] is None


def test_sensors_are_compared_over_the_time_that_both_measured(api, gate):
    gate.load(level_file())
    Gate(api, "yard").load(level_file(lambda t: three_levels(t) - 6, days=0.25, step=3600))
    Gate(api, "new")
    items = api.get("/compare", params={"sensor": ["gate", "yard", "new"]}).json()["items"]
    assert [(one["sensor"], one["lden"], one["difference_db"], one["shared_hours"]) for one in items] == [
        ("gate", 67.45, 0, 72),
        ("yard", None, -6, 6),
        ("new", None, None, 0),
    ]


def test_a_sleeping_sensors_estimates_are_kept_apart(site, api):
    box = Fleet(site, api).add("nap", street(days=24))
    box.live(20, at_once=20)
    job = box.plan()
    box.call("PUT", "/schedule", {"plan": job["plan_id"]})
    box.check_in()
    box.live(3)
    span = {"from": "2026-01-26", "to": "2026-01-28"}
    found = box.get("/indicators", min_coverage=0, **span)
    assert [(one["leq"], one["lden"]) for one in (found, *found["days"])] == [(None, None)] * 3
    assert all(day["slept"] and day["l50"] and 0 < day["coverage"]["total"] <= 0.125 for day in found["days"])
    assert found["coverage"] == found["days"][0]["coverage"]
    assert all(day["lden_low"] < day["lden"] < day["lden_high"] for day in found["estimate"]["days"])
    assert [day["leq"] for day in box.get("/levels", step="1d", **span)["items"]] == [None, None]
    limit = box.get("/limits", **span)["items"][0]
    assert (limit["undetermined"], limit["estimated"]["above"], limit["estimated"]["verdict"]) == (2, 2, "above")
    assert (limit["coverage"], limit["setup"]) == (found["coverage"], found["setup"])


@pytest.mark.parametrize("route", ["levels", "indicators", "profiles", "limits", "export"])
def test_an_empty_sensor_answers_and_mistakes_name_their_field(gate, route):
    assert gate.api.get(f"{GATE}/{route}").status_code == 200
    assert gate.get(f"/{route}", 422, since="last week")["field"] == "from"
    assert gate.get(f"/{route}", 422, since="2025-01-02", to="2025-01-01")["field"] == "to"
    assert gate.api.get(f"/sensors/nobody/{route}").status_code == 404


def test_an_absurd_span_is_refused_for_figures_and_costs_nothing_for_levels(gate):
    gate.load(level_file(days=1))
    assert "over 4,100 days" in gate.get("/indicators", 422, since="1971-01-01", to="2199-01-01")["detail"]
    assert len(gate.leqs(since="1971-01-01", to="2199-01-01")) == 1440


def test_every_format_exports_the_same_rows(api, gate):
    gate.load(level_file(days=70, step=1800))
    Gate(api, "yard", name='The "yard", Gràcia').load("time,laeq\n2025-01-01 00:00,40\n2025-01-01 00:01,80\n")
    readers = {"csv": pd.read_csv, "json": pd.read_json, "parquet": pd.read_parquet}
    for form, read in readers.items():
        table = read(io.BytesIO(api.get("/export", params={"format": form, "step": "1h"}).content))
        rows = gate.get("/levels", step="1h")["items"]
        assert table.leq.tolist() == pytest.approx([row["leq"] for row in rows] + [76.99])
        assert pd.to_datetime(table.start, utc=True)[:-1].tolist() == [pd.Timestamp(row["start"]) for row in rows]
        last = table.iloc[-1]
        assert (last.sensor, last["name"], pd.isna(last.lmax), last.coverage) == (
            "yard",
            'The "yard", Gràcia',
            True,
            pytest.approx(0.0333),
        )
        assert len(read(io.BytesIO(gate.export(format=form, to="2020-01-01")))) == 0


def test_names_stay_text_in_a_spreadsheet(gate):
    gate.load(level_file(days=1 / 24))
    for name in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", '=A1&",=2"'):
        gate.call("PATCH", "", body={"name": name})
        assert {row["name"] for row in csv.DictReader(io.StringIO(gate.export().decode()))} == {f"'{name}"}
        assert json.loads(gate.export(format="json"))[0]["name"] == name


def test_the_import_and_export_commands(served, tmp_path):
    served.add_sensor("imported")
    (path := tmp_path / "levels.csv").write_text(level_file(days=1, step=3600))
    assert "Would add 1,440 minutes" in served.cli("import", "imported", path, "--dry-run").stdout
    assert json.loads(served.cli("import", "imported", path, "--json").stdout)["added"] == 1440
    shifted = served.cli("import", "imported", path, "--stamps", "end")
    assert (shifted.returncode, "nothing was imported" in shifted.stderr) == (1, True)

    out = tmp_path / "day.parquet"
    served.cli("export", "imported", "--from", "2025-09-08T06:00", "--to", "2025-09-08T08:00", "--out", out)
    assert served.cli("export", "imported", "--step", "1m", "--out", out).returncode == 1
    assert "no folder" in served.cli("export", "imported", "--out", tmp_path / "absent/day.csv").stderr
    assert pd.read_parquet(out).leq.tolist() == [40, 70]
    assert (
        served.cli("export", "imported")
        .stdout.splitlines()[1]
        .startswith("imported,,2025-09-08T00:00:00+02:00,40,45,1,")
    )


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_an_export_without_levels_says_so(served, tmp_path, form):
    served.add_sensor(sensor := f"sparse-{form}")
    served.api.post(f"/sensors/{sensor}/import", content=level_file(days=1, step=3600)).raise_for_status()
    for since, is_empty in (("2025-09-08T23:00", False), ("2025-09-09", True)):
        done = served.cli("export", sensor, "--from", since, "--out", tmp_path / f"levels.{form}")
        assert (done.returncode, "no levels" in done.stderr) == (0, is_empty)


def test_the_guides_examples_each_get_the_week(served, tmp_path):
    served.add_sensor("guide")
    served.api.post("/sensors/guide/import", content=level_file(days=9, step=3600)).raise_for_status()
    guide = (ROOT / "docs/api.md").read_text().replace("library", "guide").replace("http://127.0.0.1:8000", served.url)
    blocks = re.findall(r"```(sh|python|text)\n(.*?)```", guide, re.DOTALL)[1:]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "NOISENAP_URL": served.url, "NOISENAP_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    grafana = dict(blocks)["text"].strip().replace("${__from:date:iso}", "2025-09-07T22:00:00.000Z")
    assert len(served.api.get(grafana.replace("${__to:date:iso}", "2025-09-14T22:00:00.000Z")).json()) == 168
    shown = [
        subprocess.check_output([{"sh": "sh", "python": sys.executable}[kind], "-c", code], env=env, cwd=tmp_path)
        for kind, code in blocks
        if kind != "text"
    ]
    assert len(json.loads(shown[0])["items"]) == len(pd.read_csv(tmp_path / "week.csv")) == 168
    assert (b"Length: 168" in shown[1], json.loads(shown[3])["stored"]) == (True, 2)
    assert served.api.get("/sensors/guide/indicators").json()["exclusions"][0]["reason"] == "Lawnmower"


def test_the_logbook_commands(served):
    served.add_sensor("logged")
    check = served.cli("logbook", "add", "logged", "calibration_check", "--reference-db", 94, "--measured-db", 94.5)
    served.cli(*check.stdout.partition("noisenap ")[2].split())
    span = served.cli("logbook", "exclude", "logged", "--from", "2025-09-09", "--to", "2025-09-10", "--reason", "Fair")
    shown = served.cli("logbook", "show", "logged").stdout
    assert "offset_db -0.5" in shown and "to 2025-09-10T00:00:00+02:00: Fair" in shown
    served.cli("logbook", "remove", "logged", span.stdout.split()[1])
    assert served.api.get("/sensors/logged/exclusions").json()["items"] == []
