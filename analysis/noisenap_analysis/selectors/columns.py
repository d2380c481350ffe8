"""A user's table as numbers to classify."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import Table
from noisenap_analysis.files.numbers import is_number
from noisenap_analysis.selectors.neighbours import Ints
from noisenap_analysis.series.decibels import Floats

MIN_ROWS = 20
MAX_COLUMNS = 10_000
MAX_CLASSES = 100
MAX_CATEGORIES = 30

# "none" is absent from these because it is often a real category.
_NO_VALUE = frozenset(("", "-", "?", "na", "n/a", "#n/a", "nan", "null"))


@dataclass(frozen=True, eq=False)
class Labelled:
    """Rows with their classes. `indexes` are the usable columns' places in the table.

    A text column becomes several features, so `owners` has each feature's place in `names`.
    """

    names: list[str]
    indexes: list[int]
    features: Floats
    owners: Ints
    labels: Ints
    notes: list[str]


def labelled(table: Table, target: int, ignored: Sequence[int] = ()) -> Labelled:
    """Every usable column but the target. `notes` says what was left out or filled, and why."""
    if len(table.headings) > MAX_COLUMNS:
        raise InputError(f"{table.name} has {len(table.headings):,} columns; keep {MAX_COLUMNS:,} at most", "file")
    labels = _labels(table, target)
    rows = labels >= 0
    notes = [] if rows.all() else [f'Rows left out for having no "{table.headings[target]}": {(~rows).sum()}.']
    names, indexes, encoded = [], [], []
    repeats = Counter(table.headings)
    # Taken in order of name, so that rearranging a table's columns cannot change the choice.
    for index, heading in sorted(enumerate(table.headings), key=lambda column: (len(column[1]), column[1].casefold())):
        if index != target and index not in ignored:
            name = heading if heading and repeats[heading] == 1 else f"{heading} (column {index + 1})".strip()
            features, note = _encoded(table, index, rows)
            notes += [f'"{name}" {note}.'] if note else []
            if features is not None:
                names.append(name)
                indexes.append(index)
                encoded.append(features)
    if not names:
        raise InputError(" ".join([f"{table.name} has no column to choose from.", *notes]), "file")
    owners = np.repeat(np.arange(len(names)), [features.shape[1] for features in encoded])
    return Labelled(names, indexes, np.hstack(encoded), owners, labels[rows], notes)


def _labels(table: Table, target: int) -> Ints:
    labels = _codes(_values(table, target, table.numbers(target)))
    rows, classes, place = (labels >= 0).sum(), labels.max() + 1, f'"{table.headings[target]}" in {table.name}'
    if rows < MIN_ROWS:
        raise InputError(f"{place} has a value in {rows} rows; selection needs at least {MIN_ROWS}", "target")
    if classes < 2:
        raise InputError(f"{place} is the same in every row; name a column with two classes or more", "target")
    if classes > min(MAX_CLASSES, rows / 3):
        raise InputError(
            f"{place} has {classes} different values in {rows} rows, too many for classes; group them first", "target"
        )
    return labels


def _encoded(table: Table, index: int, rows: NDArray[np.bool_]) -> tuple[Floats | None, str]:
    numbers = table.numbers(index)
    if numbers is None:
        _refuse_stray_text(table, index)
        codes = _codes([value for value, kept in zip(_values(table, index, None), rows, strict=True) if kept])
        categories = np.unique(codes)
        if len(categories) > min(MAX_CATEGORIES, len(codes) / 2):
            return None, f"was left out: its {len(categories)} different texts are too many for categories"
        features = (codes[:, None] == categories[1 if len(categories) == 2 else 0 :]).astype(np.float64)
        note = f"holds text, read as {len(categories)} categories"
    else:
        # In a table sorted by class, a row number would predict it perfectly.
        if (np.diff(numbers) == 1).all():
            return None, "was left out: it only numbers the rows"
        features = numbers[rows, None]
        empty = np.isnan(features).sum()
        note = f"is empty in {empty} of {len(features)} rows, which get the training mean" if empty else ""
    if not (np.fmax.reduce(features) > np.fmin.reduce(features)).any():
        return None, "was left out: it never varies"
    return features, note


def _refuse_stray_text(table: Table, index: int) -> None:
    cells = zip(table.texts(index), table.lines, strict=True)
    filled = [(text, line) for text, line in cells if text.casefold() not in _NO_VALUE]
    words = {text for text in {text for text, _ in filled} if not is_number(text)}
    strays = [(text, line) for text, line in filled if text in words]
    if 0 < len(strays) < len(filled) / 2 and len({text for text, _ in filled} - words) > len(words):
        raise InputError(
            f'{table.name} line {strays[0][1]}: "{strays[0][0][:40]}" is not a number, unlike most of '
            f'"{table.headings[index]}"; correct it, or leave the column out with --ignore',
            "file",
        )


def _values(table: Table, index: int, numbers: Floats | None) -> list[float | None] | list[str | None]:
    if numbers is not None:
        return [None if np.isnan(number) else number for number in numbers.tolist()]
    texts = (" ".join(normalize("NFKC", text).casefold().split()).rstrip(".") for text in table.texts(index))
    return [None if text in _NO_VALUE else text for text in texts]


def _codes(values: Sequence[float | str | None]) -> Ints:
    """Numbered by first appearance, so that spelling cannot change a result; -1 for no value."""
    seen: dict[float | str, int] = {}
    return np.array([-1 if value is None else seen.setdefault(value, len(seen)) for value in values])
