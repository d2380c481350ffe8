"""Files whose rows say that they are short samples: a quarter of an hour in every hour, say."""

import re

import numpy as np

from noisenap_analysis.files import headings as names
from noisenap_analysis.files.layouts import Layout
from noisenap_analysis.files.stamps import parse_stamps
from noisenap_analysis.files.tables import listed
from noisenap_analysis.series.decibels import Floats
from noisenap_analysis.series.localtime import DAY_S

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)


def note_short_rows(layout: Layout, step: int, notes: list[str]) -> None:
    """Say so where a column of durations or of ends shows that only a part of each step was measured."""
    for column, heading in enumerate(layout.headings):
        lasted_s = _durations(layout, column)
        if len(lasted_s) and (lasted_s <= 0.75 * step).all() and (usual := round(float(np.median(lasted_s)))):
            notes.append(
                f"Each level stands for {step} s, though {listed([heading])} says that it lasted {usual} s; "
                f"--step {usual} counts only that time as measured."
            )
            return


def _durations(layout: Layout, column: int) -> Floats:
    def seconds_of_day(place: int) -> Floats:
        cells = [row[place] for row in layout.sample]
        clocks = (_CLOCK.search(cell) for cell in cells)
        stamps = [f"1970-01-01 {clock[0]}".encode() if clock else b"" for clock in clocks]
        return parse_stamps(np.array(stamps), None, "").wall

    first = layout.sample[0][column]
    if column in layout.time:
        return np.zeros(0)
    if names.DURATION.search(layout.words(column)) and first.count(":") == 2:
        lasted_s = seconds_of_day(column)
    elif names.END.search(layout.words(column)):
        lasted_s = (seconds_of_day(column) - seconds_of_day(layout.time[-1])) % DAY_S
    else:
        return np.zeros(0)
    return lasted_s[lasted_s > 0]
