"""Finding the real programs that tests run, and ports for them."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
NOISENAP = [sys.executable, "-m", "noisenap"]

HOW_TO_GET = {
    "micropython": "micromamba create -p .tools/conda -c conda-forge micropython=1.29.0",
    "docker-compose": "micromamba install -p .tools/conda -c conda-forge docker-compose",
    "mosquitto": "apt-get install mosquitto",
    "mosquitto_passwd": "apt-get install mosquitto",
    "postgres": "apt-get install postgresql",
    "chromium": "apt-get install chromium",
    "node": "apt-get install nodejs npm",
}


def program(name):
    """The program's path. Without it the test skips, or fails in CI."""
    folders = [ROOT / ".tools/conda/bin", os.environ["PATH"], "/usr/sbin", *glob.glob("/usr/lib/postgresql/*/bin")]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: {HOW_TO_GET[name]}")
    return found


def shared(relative):
    """A path in the folder of real data beside the checkout. Without it the test skips."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is not here")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60, what="the condition"):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.03)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def noisenap(*arguments, env=None, **options):
    """Run the command as a user would."""
    command = [*NOISENAP, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})}, **options)
