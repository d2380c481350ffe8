"""What `pip install` gives someone who has no checkout."""

import subprocess
import sys
import zipfile

from tests.programs import ROOT

PACKAGES = ["analysis/noisenap_analysis", "firmware/noisenap_firmware", "server/noisenap"]


def test_the_wheel_carries_the_firmware_migrations_pages_and_all_else_in_the_packages(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    carried = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert carried == {
        path.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
