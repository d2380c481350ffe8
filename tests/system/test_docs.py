"""The manual's commands run as written, and its links lead somewhere."""

import os
import re
import shlex
import socket
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main

from noisenap.cli import build_app
from noisenap.clock import SimulatedClock
from noisenap.serve import Server
from noisenap.settings import Settings
from tests.programs import ROOT, free_port
from tests.server.fleet import ZONE, street

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# In the order in which a user would meet them. The tests of the API, flashing and the stack follow the other pages.
TOUR = ["alerts", "files", "README", "indicators", "planning", "energy", "schedules", "dashboard", "updates", "backup"]
NEEDS_MORE_THAN_A_RUNNING_SERVER = re.compile(r"^(make|\. |export)|docker|noisenap (serve|flash|restore)")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text().replace("\\\n", ""), re.MULTILINE | re.DOTALL)


def run(command, folder, **settings):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("NOISENAP_")}
    env = clean | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | settings
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def folder(tmp_path):
    """Holds the files that the manual names."""
    sound = street(date(2026, 1, 26), days=65).coarsened(1800)
    stamps = pd.to_datetime(sound.instants, unit="s", utc=True).tz_convert(ZONE)
    table = pd.DataFrame({"timestamp": stamps, "laeq": sound.leq_db.round(1)})
    table[: 56 * 48].to_csv(tmp_path / "levels.csv", index=False)
    table[56 * 48 :].to_csv(tmp_path / "awake.csv", index=False)
    return tmp_path


def test_the_manuals_commands_run_one_after_another(folder):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        mock = f"127.0.0.1:{deaf.getsockname()[1]}"
        (folder / "webhook-url.txt").write_text(f"http://{mock}/hook\n")
        ports = {"http_port": free_port(), "mqtt_port": free_port()}
        settings = Settings(data_dir=folder / "noisenap-data", smtp_url=f"smtp://{mock}", **ports)
        said = {}
        with Server(settings, SimulatedClock(1_775_080_800), ["api", "planner"]):  # 2 April 2026
            for other in ("gym", "gate"):
                run(["noisenap", "sensor", "add", other, "--timezone", ZONE], folder)
            for name in TOUR:
                [page] = [page for page in PAGES if page.stem == name]
                for line in "".join(blocks(page, "sh")).splitlines():
                    if line and not NEEDS_MORE_THAN_A_RUNNING_SERVER.search(line):
                        command = line.replace("http://127.0.0.1:8000", settings.http_url)
                        said[line] = run(["bash", "-c", command], folder, NOISENAP_WIFI_PASSWORD="not-a-secret")
    assert len(said) > 35
    assert all('"lden":6' in answer for line, answer in said.items() if line.startswith("curl"))
    assert "09:00-10:00" in said["noisenap schedule history library"]
    assert "<svg" in (folder / "north.html").read_text()


def test_the_manuals_python_runs(folder, monkeypatch):
    monkeypatch.chdir(folder)
    features = np.random.default_rng(0).normal(size=(60, 12))
    names = {"X": features, "y": features[:, 3] > 0, "prices": np.array([5.0, -1, 2, -3])}
    for page in ("planning", "selectors"):
        for block in blocks(ROOT / f"docs/{page}.md", "python"):
            exec(block, names)
    assert len(names["days"]) == 9
    assert "x3" in names["model"][:-1].get_feature_names_out()
    assert names["result"].mask.tolist() == [True, True, False, True]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_that_a_page_names_exists(page):
    text = page.read_text().replace("\\\n", "")
    for mention in re.findall(r"(?:^ *|`)noisenap ((?:[a-z]|--)[^`\n]*)", text, re.MULTILINE):
        if re.search(rf"^noisenap {re.escape(mention)}", re.sub(r"```.*?```", "", text, flags=re.DOTALL), re.MULTILINE):
            continue  # a sentence that starts with the name
        command, words = typer.main.get_command(build_app()), shlex.split(mention, comments=True)
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            choices = words.pop(0).replace("\\", "").split("|")
            assert set(choices) <= set(command.commands), mention
            command = command.commands[choices[0]]
        options = {"--help"} | {name for option in command.params for name in option.opts + option.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words))) <= options, mention


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings], anchor
