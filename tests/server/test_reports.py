import json
import re

import pytest

from noisenap.reports import report
from tests.conftest import on_both_databases
from tests.server.fleet import Fleet, street
from tests.server.test_dashboard_pages import HOSTILE, steady, words


def test_a_sleeping_sensors_report_says_what_was_estimated_and_what_was_saved(site, api):
    box = Fleet(site, api).add(limits={"lden": 55}, settings={"request": {"audit_every_days": 0}})
    box.live(28, at_once=28)
    box.live(8, at_once=8)
    span = {"from": "2026-02-04", "to": "2026-02-10"}
    estimate, schedule, energy = box.get("/estimates", **span)["span"], box.get(), box.get("/energy")

    [section] = api.get("/report", params=span | {"format": "json"}).json()["sections"]
    sheet = section["sheet"]
    interval = {"level": estimate["lden"], "low": estimate["lden_low"], "high": estimate["lden_high"]}
    assert sheet["levels"]["lden"] == {"basis": "estimated", **interval}
    assert sheet["coverage"]["total"] == pytest.approx(schedule["hours_awake"] / 24, abs=1e-3)
    assert (sheet["asleep_share"], sheet["missing_share"]) == pytest.approx(
        (1 - schedule["hours_awake"] / 24, 0), abs=1e-3
    )
    [judgement] = sheet["judgements"]
    assert (judgement["verdict"], judgement["estimated_days"]["above"]) == ("above", 6)
    assert not any(judgement["measured_days"].values())
    saved_mah = 6 * (energy["always_on"]["mah_per_day"] - energy["scheduled"]["mah_per_day"])
    assert section["saving"]["saved_mah"] == pytest.approx(saved_mah, abs=1)

    text = words(api.get("/report", params=span).text)
    assert "0 days measured in full, 6 estimated" in text
    assert f"erred by {schedule['quality']['lden_error_db']:.2f} dB" in text
    assert f"Sleeping saved {saved_mah:,.0f} of" in text

    # Most of this span was measured in full, but its figure must stand for the days that were slept through too.
    [mostly] = api.get("/report", params={"from": "2026-01-05", "format": "json"}).json()["sections"]
    assert mostly["sheet"]["levels"]["lden"]["basis"] == "estimated"


@on_both_databases
def test_the_report_quotes_limits_tolerance_records_and_exclusions(site, api):
    box = Fleet(site, api).add(sound=steady(57, 3), name=HOSTILE, limits={"lden": 64, "lnight": 50})
    box.live(3, at_once=3)
    box.call("POST", "/records", {"kind": "setup", "at": "2025-06-01", "height_m": 4, "tolerance_db": 1.5})
    box.call(
        "POST", "/records", {"kind": "calibration_check", "at": "2025-12-01", "reference_db": 94, "measured_db": 93.2}
    )
    box.call("POST", "/exclusions", {"start": "2026-01-06T09:00", "end": "2026-01-06T15:00", "reason": "Lawnmower"})
    page = api.get("/report")
    for expected in (
        f"Noise report {HOSTILE} Mon 5 Jan 2026 to Wed 7 Jan 2026",
        "Lden 64 ◆ Undetermined 63.4 Measured: 3 undetermined",
        "Lnight 50 ▲ Above 57.0 Measured: 3 above",
        "92% measured 0% asleep on schedule 8% missing",
        "Meter's tolerance ±1.5 dB",
        "Height 4 m",
        "reference 94 dB, read 93.2 dB",
        "6 Jan 2026, 09:00 to 6 Jan 2026, 15:00 : Lawnmower",
        "Nothing was estimated",
        "saved nothing",
    ):
        assert expected in words(page.text)
    assert "<script" not in page.text and "default-src 'none'" in page.headers["content-security-policy"]
    assert set(re.findall(r'(?:src="|href="|url\()([^")]*)', page.text)) == {"data:,", "#hatch"}


def test_a_campus_report_has_every_chosen_sensor_even_one_without_levels(site, api, monkeypatch):
    fleet = Fleet(site, api)
    fleet.add("silent", street(days=1), tags=["north"])
    fleet.add("loud", steady(60), tags=["north"]).live(2)
    fleet.add("quiet", steady(40)).live(2)
    page = api.get("/report")
    assert "Above a limit 1 Undetermined 1 Below every limit 1" in words(page.text)
    assert "silent missing missing" in words(page.text) and page.text.count("Hour by hour") == 2
    assert re.findall(r'<article id="sensor-(\w+)', api.get("/report?tag=north").text) == ["loud", "silent"]

    monkeypatch.setattr(report, "MOST_CHARTED", 2)
    page = api.get("/report")
    assert page.text.count("Energy saved") == 3 and "Hour by hour" not in page.text
    monkeypatch.setattr(report, "MAX_SENSOR_DAYS", 5)
    assert api.get("/report").status_code == 413
    assert [api.get(f"/report?{query}").status_code for query in ("sensor=nobody", "tag=south")] == [404, 404]


def test_the_command_writes_one_file_or_prints_the_figures(served, tmp_path):
    served.add_sensor("reported")
    rows = "".join(f"2025-03-03 {hour:02}:00,{60 + hour % 2 * 2}\n" for hour in range(24))
    served.api.post("/sensors/reported/import", content="time,leq\n" + rows).raise_for_status()
    assert served.cli("report", "reported", cwd=tmp_path).returncode == 0
    [written] = tmp_path.iterdir()
    assert written.name == "noise-reported-2025-03-03-2025-03-03.html"
    assert "Leq all hours 61.1 dB(A)" in words(written.read_text())
    printed = json.loads(
        served.cli("report", "reported", "--from", "2025-03-01", "--to", "2025-03-05", "--json").stdout
    )
    days = printed["sections"][0]["sheet"]["days"]
    assert [day["levels"]["leq"]["basis"] for day in days] == ["missing", "missing", "measured", "missing"]
    refused = served.cli("report", "nobody", cwd=tmp_path)
    assert refused.returncode and 'no sensor "nobody"' in refused.stderr and "Traceback" not in refused.stderr
