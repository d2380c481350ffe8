"""Where a sheet keeps its times and levels."""

import re
from collections import Counter
from dataclasses import dataclass

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import headings as names
from noisenap_analysis.files.numbers import is_number
from noisenap_analysis.files.options import ReadOptions
from noisenap_analysis.files.sheets import Sheet
from noisenap_analysis.files.stamps import kind_of
from noisenap_analysis.files.tables import find_column, listed

MAX_PREAMBLE_ROWS = 1000
MAX_ROWS_WITHOUT_LEVEL = 100_000
MAX_COLUMNS = 2000
_SAMPLE_ROWS = 60
_HEADER_ROWS = 6

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """Columns by place. `time` is a stamp, a date and a time, or year, month, day, hour and so on."""

    header_line: int
    headings: list[str]
    sample: list[list[str]]
    time: tuple[int, ...]
    level: int
    maximum: int | None
    coverage: int | None
    sensors: tuple[int, ...]

    def words(self, column: int) -> str:
        """A column's heading, ready for the patterns in `headings`."""
        return names.words(self.headings[column])

    @property
    def is_nti(self) -> bool:
        """NTi's meters stamp the end of an interval, and close their log with a summary under a line starting "#"."""
        return self.words(self.level).endswith("eq dt")


def find_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    """The columns that the options name or, failing that, that the headings and cells point to."""
    line, headings, sample = _table(sheet, options)
    words = [names.words(heading) for heading in headings]
    time = _time_columns(sheet, headings, words, sample, options)
    level = _level_column(sheet, headings, words, sample, time, options)
    others = [column for column in range(len(words)) if column not in (*time, level)]

    def named(pattern: re.Pattern[str]) -> list[int]:
        return [column for column in others if pattern.search(words[column])]

    if options.sensor_column:
        sensors = [find_column(headings, options.sensor_column, sheet.name, "sensor_column")]
    else:
        sensors = [
            column
            for column in dict.fromkeys(named(names.SENSOR) + named(names.MAYBE_SENSOR))
            if not any(re.fullmatch(r"-?\d+[.,]\d+", cells[column]) for cells in sample)
        ]
    maxima = named(names.MAXIMUM)
    if sum(names.level_rank(word) == names.level_rank(words[level]) for word in words) > 1 or options.level_column:
        # With a level for each of several sensors, a maximum might be another sensor's.
        own = set(words[level].split()[1:])
        maxima = [column for column in maxima if own <= {*words[column].split(), "db", "a", "dba"}]
    maxima.sort(key=lambda column: (not words[column].endswith(" dt"), bool(names.SLOW.search(words[column]))))
    coverage = next(iter(named(names.COVERAGE)), None)
    return Layout(line, headings, sample, time, level, next(iter(maxima), None), coverage, tuple(sensors[:4]))


def _table(sheet: Sheet, options: ReadOptions) -> tuple[int, list[str], list[list[str]]]:
    rows: list[Row] = []
    dated: dict[int, tuple[int, ...]] = {}
    by_heading: tuple[int, ...] = ()
    for line, cells in sheet.rows(MAX_ROWS_WITHOUT_LEVEL):
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{sheet.name} line {line} has over {MAX_COLUMNS:,} columns", "file")
        kinds = [kind_of(cell) for cell in cells]
        stamps = tuple(column for column, kind in enumerate(kinds) if kind in ("stamp", "date"))
        stamps = stamps or tuple(column for column in by_heading if column < len(cells) and is_number(cells[column]))
        stamps = stamps or tuple(c for c, cell in enumerate(cells) if re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", cell))
        if stamps and any(is_number(cell) for column, cell in enumerate(cells) if column not in stamps):
            dated[len(rows)] = stamps[:1]
        elif stamps:
            continue  # metadata, or data whose level is missing
        elif not dated:
            by_heading = _numeric_time_columns(cells, options) or by_heading
        rows.append((line, cells))
        if len(dated) == _SAMPLE_ROWS or len(rows) > MAX_PREAMBLE_ROWS + _SAMPLE_ROWS:
            break
    if not dated:
        raise InputError(
            f"{sheet.name}: found no row with a date and a level near its top; "
            f'rows should look like "2024-03-01 07:00,62.5"',
            "file",
        )
    usual = Counter(dated.values()).most_common(1)[0][0]
    data = [place for place, stamps in dated.items() if stamps == usual]
    line, headings = _header(rows[: data[0]], usual[0], options)
    for units in (cells for below, cells in rows[: data[0]] if below > line > 0):
        for column, unit in enumerate(units[: len(headings)]):
            if names.OTHER_WEIGHTING.fullmatch(names.words(unit)):
                headings[column] += f" {unit}"
    sample = [rows[place][1] for place in data]
    if sheet.separator == "," and line and any(any(map(str.isdigit, cells[len(headings) :])) for cells in sample):
        raise InputError(
            f"{sheet.name} has more cells than headings, as when commas both separate cells and mark decimals; "
            f"save it with semicolons or decimal points",
            "file",
        )
    width = max(len(headings), *map(len, sample))
    return line, _padded(headings, width), [_padded(cells, width) for cells in sample]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _numeric_time_columns(cells: list[str], options: ReadOptions) -> tuple[int, ...]:
    # A bare number is a year or a count of days or seconds only if its heading says so.
    words = [names.words(cell) for cell in cells]
    if sum(map(bool, words)) < 2:
        return ()
    wanted = names.words(options.time_column or "")
    return tuple(
        column
        for column, word in enumerate(words)
        if word and (names.YEAR.search(word) or word == wanted or re.search(r"date|stamp|epoch|^time$", word))
    )[:1]


def _header(above: list[Row], time: int, options: ReadOptions) -> Row:
    wanted = names.words(options.level_column or "")

    def unlikeliness(row: Row) -> tuple[bool, bool, int]:
        words = [names.words(cell) for cell in _padded(row[1], time + 1)]
        ranks = [names.level_rank(word) for column, word in enumerate(words) if word and column != time]
        return (
            not wanted or wanted not in words,
            not (names.TIME.search(words[time]) or names.YEAR.search(words[time])),
            min((rank for rank in ranks if rank is not None), default=names.UNNAMED_LEVEL),
        )

    worded = [
        row
        for row in above
        if len(row[1]) > 1
        and any(row[1][1:])
        and not any(kind_of(cell) in ("stamp", "date") for cell in row[1])
        and any(re.search(r"[^\W\d]", cell) for cell in row[1])
    ][-_HEADER_ROWS:]
    widest = max((len(cells) for _, cells in worded), default=0)
    return min((row for row in worded if len(row[1]) * 2 > widest), key=unlikeliness, default=(0, []))


def _time_columns(
    sheet: Sheet, headings: list[str], words: list[str], sample: list[list[str]], options: ReadOptions
) -> tuple[int, ...]:
    if options.time_column:
        parts = [options.time_column] if options.time_column in headings else options.time_column.split("+")
        return tuple(find_column(headings, part, sheet.name, "time_column") for part in parts[:6])

    def first(pattern: re.Pattern[str]) -> int | None:
        return next((column for column, word in enumerate(words) if pattern.search(word)), None)

    def holding(*kinds: str) -> list[int]:
        found = [column for column, counts in enumerate(seen) if sum(counts[k] for k in kinds) * 2 >= len(sample)]
        return sorted(
            found,
            key=lambda column: (
                bool(names.NOT_A_CLOCK.search(words[column])),
                len({cells[column] for cells in sample}) == 1 and "date" not in kinds,
                bool(names.END.search(words[column])),
                not names.START.search(words[column]),
                names.utc_offset(headings[column]) is None and not re.search(r"(Z|[-+]\d\d:?\d\d)$", sample[0][column]),
            ),
        )

    seen = [Counter(kind_of(cell) for cell in column) for column in zip(*sample, strict=True)]
    clock = [column for column in holding("time") if not names.NOT_A_CLOCK.search(words[column])][:1]
    if not clock and (hour := first(names.HOUR)) is not None and re.fullmatch(r"\d\d?(\.0)?", sample[0][hour]):
        clock = [column for column in (hour, first(names.MINUTE), first(names.SECOND)) if column is not None]
    dates = holding("date") or [column for column in holding("number") if re.search("dat", words[column])]
    # A spreadsheet writes midnight as a bare date, so a column of stamps may hold some.
    stamps = [column for column in holding("stamp", "date") if seen[column]["stamp"]]
    parts = [column for column in map(first, (names.YEAR, names.MONTH, names.DAY)) if column is not None]
    if stamps:
        only_dates = all(cells[stamps[0]].endswith(("00:00:00", " 00:00", " 0:00")) for cells in sample)
        bookkeeping = names.NOT_A_CLOCK.search(words[stamps[0]]) and (dates or len(parts) == 3)
        if not (clock and (only_dates or bookkeeping)):
            return (stamps[0],)
    if clock and (dates or stamps):
        return ((dates or stamps)[0], *clock)
    if clock and len(parts) == 3:
        return (*parts, *clock)
    numbers = [column for column in holding("number") if names.TIME.search(words[column]) or not any(words)]
    if numbers:
        return (numbers[0],)
    raise InputError(
        f"{sheet.name}: found no column with a date and a time of day among {listed(headings) or 'its columns'}; "
        f"levels must be an hour apart or less, and --time-column names their column",
        "time_column",
    )


def _level_column(
    sheet: Sheet,
    headings: list[str],
    words: list[str],
    sample: list[list[str]],
    time: tuple[int, ...],
    options: ReadOptions,
) -> int:
    if options.level_column:
        return find_column(headings, options.level_column, sheet.name, "level_column")
    ranks = {}
    for column, word in enumerate(words):
        rank = names.level_rank(word)
        numeric = any(is_number(cells[column]) for cells in sample)
        if column not in time and rank is not None and (numeric or rank < names.UNNAMED_LEVEL - 1):
            ranks[column] = rank
    if options.sensor:
        sensor = f" {names.words(options.sensor)} "
        ranks = {column: rank for column, rank in ranks.items() if sensor in f" {words[column]} "} or ranks
    best = [column for column, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) > 1 and ranks[best[0]] < names.UNNAMED_LEVEL:
        raise InputError(
            f"{sheet.name} has several columns of levels: {listed([headings[column] for column in best])}; "
            f"choose one with --level-column",
            "level_column",
        )
    if len(best) != 1 or (ranks[best[0]] == names.UNNAMED_LEVEL and _too_many_to_guess(words, best[0], sample, time)):
        raise InputError(
            f"{sheet.name}: found no LAeq column among {listed(headings) or 'its columns'}; "
            f"name or number it with --level-column",
            "level_column",
        )
    return best[0]


def _too_many_to_guess(words: list[str], level: int, sample: list[list[str]], time: tuple[int, ...]) -> bool:
    used = {column for cells in sample for column, cell in enumerate(cells) if cell}
    return len(used - set(time)) > 1 and words[level] not in ("value", "valor", "valeur", "wert", "reading")
