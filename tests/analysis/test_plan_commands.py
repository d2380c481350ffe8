import json
from datetime import datetime
from importlib.metadata import version
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from typer.testing import CliRunner

from noisenap.cli import build_app
from noisenap_analysis.errors import InputError
from noisenap_analysis.plans import read_plan
from noisenap_analysis.plans.calendars import read_calendar
from tests.analysis.streets import ZONE, asleep, day, street, true_levels, usual_plan
from tests.programs import noisenap


def write(series, path, zone=ZONE):
    stamps = (datetime.fromtimestamp(instant, ZoneInfo(zone)) for instant in series.instants.tolist())
    rows = [f"{t:%Y-%m-%d %H:%M},{db:.2f}" for t, db in zip(stamps, series.leq_db, strict=True) if not np.isnan(db)]
    path.write_text("\n".join(["timestamp,laeq", *rows]))
    return path


def run(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture
def levels(tmp_path):
    return write(street(35), tmp_path / "levels.csv")


@pytest.fixture
def saved(tmp_path):
    (path := tmp_path / "saved.json").write_text(usual_plan().model_dump_json())
    return path


def test_from_a_file_to_a_plan_to_estimates(levels, tmp_path):
    path = tmp_path / "plan.json"
    imports = {"PYTHONPROFILEIMPORTTIME": "1"}
    planned = noisenap("plan", levels, "--timezone", ZONE, "--holidays", "ES-CT", "--out", path, env=imports)
    assert planned.returncode == 0
    for heading in ("Awake 3 hours", "On unseen days", "Never measuring", "With other budgets", "modelled", "Learning"):
        assert heading in planned.stdout
    assert not [slow for slow in ("sklearn", "scipy", "numba", "pandas") if slow in planned.stderr]

    truth = street(14, first=35)
    awake = write(asleep(truth, read_plan(path)), tmp_path / "awake.csv")
    estimates = json.loads(noisenap("estimate", path, awake, "--json").stdout)
    assert [row["date"] for row in estimates["days"]] == [str(day(number)) for number in range(35, 49)]
    assert {"day_type", "calendar_type", "leq", "lden", "lden_low", "lden_high", "lnight"} < set(estimates["days"][0])
    assert estimates["span"]["lden"] == pytest.approx(true_levels(truth, range(35, 49))["lden"], abs=0.4)
    assert "90% interval" in run("estimate", path, awake)


@pytest.mark.parametrize("columns", [80, 40])
def test_a_narrow_terminal_loses_no_figure(saved, tmp_path, monkeypatch, capsys, columns):
    arguments = ["estimate", str(saved), str(write(asleep(street(3), usual_plan()), tmp_path / "awake.csv"))]
    piped = run(*arguments)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")  # no bold
    build_app()(arguments, standalone_mode=False)
    shown = capsys.readouterr().out
    assert {word for word in piped.split() if "─" not in word} <= set(shown.split())
    assert shown.count("─") <= 80


def test_the_version():
    assert run("--version") == f"noisenap {version('noisenap')}\n"


def test_the_options_reach_the_plan(levels, tmp_path):
    (calendar := tmp_path / "terms.csv").write_text(f"first,last,day_type\n{day(8)},{day(9)},saturday\n")
    plan = run(
        *("plan", levels, "--timezone", ZONE, "--from", day(7), "--to", day(28), "--budget-hours", 2, "--seed", 4),
        *("--method", "hill", "--force-on", "13:00-14:00", "--force-off", "0-6", "--periods", "italy"),
        *("--calendar", calendar, "--days-off", day(15), "--watched", day(16), "--board", "esp32", "--json"),
    )
    assert (plan["trained"]["first"], plan["trained"]["last"]) == (str(day(7)), str(day(27)))
    assert plan["trained"]["days_by_type"] == {"working": 11, "saturday": 5, "holiday": 4}
    assert (plan["method"], plan["seed"], plan["periods"]["evening"], len(plan["blocks"])) == ("hill", 4, 20, 2)
    assert 13 in plan["blocks"]
    assert min(plan["blocks"]) >= 6
    assert plan["energy"]["power"]["board"] == "esp32"


def test_the_other_ways_of_asking(levels):
    plan = ("plan", levels, "--timezone", ZONE)
    assert run(*plan, "--awake", "08:00-10:00", "--json")["blocks"] == [8, 9]
    assert run(*plan, "--target-error", 0.6, "--json")["quality"]["lden_error_db"] <= 0.6
    assert run(*plan, "--battery-days", 20, "--json")["energy"]["scheduled"]["battery_days"] >= 20
    assert "on its training days" in run(*plan, "--objective", "paper")


def test_a_file_on_another_clock_is_estimated_in_the_plans_zone(saved, tmp_path):
    awake = asleep(street(7, first=56), usual_plan())
    local, utc = write(awake, tmp_path / "local.csv"), write(awake, tmp_path / "utc.csv", "UTC")
    assert run("estimate", saved, utc, "--timezone", "UTC", "--json") == run("estimate", saved, local, "--json")


def test_levels_left_out_as_stuck_are_named(saved, tmp_path):
    series = street(28, first=35)
    series.leq_db[24:72] = 60
    path = write(series, tmp_path / "stuck.csv")
    for command in (["estimate", saved, path], ["plan", path, "--timezone", ZONE]):
        told = CliRunner().invoke(build_app(), list(map(str, command)), catch_exceptions=False).stderr
        assert f"48 levels between {day(36)} and {day(37)}" in told


def test_energy_takes_edited_profiles(tmp_path):
    (path := tmp_path / "mine.toml").write_text(run("energy", "--show-profiles").replace("= 30.0", "= 15.7"))
    use = run("energy", "--profiles", path, "--awake", "08:00-10:00", "--json")
    assert (use["basis"], use["scheduled"]["measuring_mah"]) == ("modelled", 40)
    assert "mains power" in run("energy")


def test_mistakes_end_with_one_message(levels, saved):
    swapped = noisenap("estimate", levels, saved)
    assert (swapped.returncode, swapped.stdout, swapped.stderr.count("\n")) == (1, "", 1)
    assert "is not a usable plan" in swapped.stderr
    for options, message in [
        (("--out", levels), "would overwrite the levels"),
        (("--from", "2031-01-01"), f"try --from {day(0)}"),
        (("--days-off", "15 August"), "not a date"),
        (("--awake", "8-9", "--budget-hours", 2), "give only one"),
    ]:
        with pytest.raises(InputError, match=message):
            run("plan", levels, "--timezone", ZONE, *options)


def test_a_calendar_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("Term dates\n\nFirst;Last;Day Type\n14/01/2025;15/01/2025;Saturday\n\n20/01/2025;;\n", "utf-8-sig")
    assert read_calendar(path) == [(day(8), day(9), "saturday"), (day(14), day(14), "holiday")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2025-01-14,2025-01-15,exams", 'line 2: "exams" is not a day type'),
        ("2025-01-14,soon,holiday", 'line 2: "soon" is not a date'),
        ("2025-01-14,2025-01-13,holiday", "line 2: .* ends before it starts"),
        ("01/02/2025,02/02/2025,holiday", "day-first"),
    ],
)
def test_a_wrong_calendar_row_is_named(tmp_path, row, message):
    (path := tmp_path / "terms.csv").write_text(f"first,last,day_type\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_calendar(path)
