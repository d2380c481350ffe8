"""Numbers as spreadsheets and meters write them."""

import re

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.files.shapes import MOST_STRANGE_SHAPES, shape_of, shapes
from noisenap_analysis.files.sheets import Texts
from noisenap_analysis.series.decibels import Floats

_PADDING = rb"(?:\s|\xc2\xa0|\xe2\x80\xaf)*"
_NUMBER = re.compile(
    _PADDING
    + rb"(?:(?P<minus>-|\xe2\x88\x92)|\+)?(?=[.,]?0)(?P<whole>0*)(?:[.,](?P<places>0*))?"
    + rb"(?:e(?P<sign>[-+]?)(?P<exponent>0{1,3}))?"
    + _PADDING
    + rb"(?:db ?(?:a|\(a\))?\s*)?",
    re.IGNORECASE,
)
_MISSING = re.compile(
    rb"\s*(?:[-.,_*?/ ]*|\xe2\x80[\x93\x94]|n\.?/?[ad]\.?|[-+]?(?:nan|inf|infinity)|null|none|nil|missing|no data"
    rb"|#[a-z/0]+[!?]?|\\n)\s*",
    re.IGNORECASE,
)


def is_number(text: str) -> bool:
    """Whether one cell holds a number."""
    return _NUMBER.fullmatch(shape_of(text)) is not None


def parse_numbers(cells: Texts) -> tuple[Floats, NDArray[np.bool_]]:
    """The values, NaN where there is none, and which cells hold neither a number nor a word for "missing"."""
    values = np.full(len(cells), np.nan)
    unreadable = np.ones(len(cells), dtype=np.bool_)
    strange = 0
    for shape in shapes(cells):
        match = _NUMBER.fullmatch(shape.text)
        if match or _MISSING.fullmatch(shape.text):
            unreadable[shape.rows] = False
        elif (strange := strange + 1) > MOST_STRANGE_SHAPES:
            break
        if not match:
            continue
        # One division of two exact whole numbers rounds as float() does, up to 15 digits.
        scale = 10.0 ** len(match["places"] or b"")
        number = (shape.digits(match.span("whole")) * scale + shape.digits(match.span("places"))) / scale
        if match["exponent"]:
            power = 10.0 ** np.minimum(shape.digits(match.span("exponent")), 200)
            number = number / power if match["sign"] == b"-" else number * power
        values[shape.rows] = -number if match["minus"] else number
    return values, unreadable
