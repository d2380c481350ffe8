"""`noisenap demo`: the real firmware, over MQTT, to a schedule."""

import csv
import json
import os
import re
import signal
import sqlite3
import subprocess
from datetime import datetime

import httpx
import numpy as np

from noisenap.simulation.sounds import replayed
from noisenap_analysis.series import Series
from tests.programs import NOISENAP, noisenap, shared


def test_a_replayed_street_gets_its_schedule_and_its_hours_are_stored_as_in_the_file(tmp_path):
    path = shared("data/noise/barcelona__1192-gracia.csv")
    options = ["--timezone", "Europe/Madrid", "--holidays", "ES-CT", "--data-dir", tmp_path, "--exit", "--json"]
    run = noisenap("demo", "--replay", path, *options)
    assert run.returncode == 0, run.stderr
    [sensor] = json.loads(run.stdout)["sensors"]
    assert sensor["confirmed"]
    assert (sensor["block_minutes"], 1 <= len(sensor["blocks"]) <= 3) == (60, True)

    with path.open() as file:
        truth = {
            datetime.fromisoformat(row["timestamp"]).timestamp(): float(row["laeq"]) for row in csv.DictReader(file)
        }
    rows = sqlite3.connect(tmp_path / "noisenap.db").execute("SELECT hour, leq FROM hours").fetchall()
    assert 28 * 24 < len(rows) < 45 * 24
    for hour, packed in rows:
        minutes_db = np.frombuffer(packed, "<u2") / 100
        assert abs(10 * np.log10(np.mean(10 ** (minutes_db / 10))) - truth[hour * 3600]) <= 0.05


def test_the_plain_demo_says_it_is_simulated_puts_its_sensors_to_sleep_and_stays_up(tmp_path):
    real_database = {"NOISENAP_DATABASE_URL": f"sqlite:///{tmp_path}/real.db"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*NOISENAP, "demo", "--json"], env={**os.environ, **real_database}, **pipes) as demo:
        try:
            said = ""
            for line in demo.stderr:
                said += line
                if "Ctrl-C" in line:
                    break
            link = re.search(r"signed in: (\S+)", said)
            assert link, said
            assert "Library entrance" in httpx.get(link[1], follow_redirects=True).text
        finally:
            demo.send_signal(signal.SIGTERM)
            printed = demo.communicate(timeout=60)[0]
    assert "simulated" in said
    sensors = json.loads(printed)["sensors"]
    assert [(sensor["confirmed"], sensor["hours_awake"] <= 3) for sensor in sensors] == [(True, True)] * 3
    assert not (tmp_path / "real.db").exists()


def test_replay_varies_the_minutes_but_keeps_each_intervals_energy():
    minutes_db = replayed(Series(0, 1800, "UTC", np.array([40.0, np.nan, 80.0])), seed=1).leq_db.reshape(3, 30)
    assert np.allclose(10 * np.log10(np.mean(10 ** (minutes_db / 10), axis=1)), [40, np.nan, 80], equal_nan=True)
    assert minutes_db[0].std() > 0.5


def test_a_file_too_short_to_learn_from_is_refused_before_anything_starts(tmp_path):
    rows = [f"2024-01-{1 + hour // 24:02}T{hour % 24:02}:00Z,{50 + hour % 7}" for hour in range(240)]
    (tmp_path / "short.csv").write_text("\n".join(["timestamp,laeq", *rows]))
    run = noisenap("demo", "--replay", tmp_path / "short.csv", "--timezone", "UTC", "--exit")
    assert run.returncode == 1
    assert "has 10 complete days" in run.stderr
