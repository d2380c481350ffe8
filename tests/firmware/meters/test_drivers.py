import re

import numpy as np
import pytest

from noisenap_firmware import meters
from noisenap_firmware.meters.interval import Interval
from tests.firmware.meters.interpreter import BENCH, on_bench

CASES = re.findall(r"^def (\w+)\(\):", (BENCH / "cases.py").read_text(), re.MULTILINE)
# The general analog meter has no defaults to run with; it has a case of its own.
TYPES = [name for name in meters.TYPES if name != "analog"]
RUNS = [(case, name) for case in CASES for name in TYPES if case.startswith(("any_", name.replace("-", "_")))]


@pytest.mark.parametrize("board", ["pico-w", "esp32"])
@pytest.mark.parametrize(("case", "meter_type"), RUNS)
def test_on_micropython(case, meter_type, board):
    on_bench("cases.py", case, meter_type, board)


def test_no_case_is_left_out():
    assert {case for case, _ in RUNS} == set(CASES)


def test_a_minute_sums_truly_in_32_bit_floats():
    levels_db = np.random.default_rng(0).uniform(30, 40, 480).astype(np.float32)
    levels_db[0] = 130
    interval = Interval()
    for level_db in levels_db:
        interval.add(level_db, 125)
    expected_db = 10 * np.log10(np.mean(10 ** (levels_db.astype(float) / 10)))
    assert interval.result(60_000, 0.5, 30, None) == (pytest.approx(expected_db, abs=0.001), 130, 1.0, None)
