import os
import subprocess
import sys

KERNEL = """
from noisenap_analysis.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


def run_from_unwritable_install(folder, cache_home):
    (folder / "install").mkdir(exist_ok=True)
    # A file in the folder's place stops even root from writing there.
    (folder / "install/__pycache__").touch()
    (folder / "install/module.py").write_text(KERNEL)
    env = {**os.environ, "XDG_CACHE_HOME": str(cache_home), "HOME": str(cache_home), "NUMBA_CACHE_DIR": ""}
    done = subprocess.run([sys.executable, folder / "install/module.py"], capture_output=True, text=True, env=env)
    assert done.stdout == "42\n", done.stderr
    return done.stderr


def test_a_read_only_install_compiles_once_and_says_so(tmp_path):
    assert "Compiling" in run_from_unwritable_install(tmp_path, tmp_path / "cache")
    assert run_from_unwritable_install(tmp_path, tmp_path / "cache") == ""


def test_with_nowhere_to_write_it_still_runs_and_names_the_remedy(tmp_path):
    (tmp_path / "file").touch()
    assert "NUMBA_CACHE_DIR" in run_from_unwritable_install(tmp_path, tmp_path / "file")
