import io
import random
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisenap_analysis.errors import InputError
from noisenap_analysis.files import MAX_BYTES, ReadOptions, read_levels, read_table
from noisenap_analysis.indicators import assess, summarise
from tests.programs import shared

MADRID = ZoneInfo("Europe/Madrid")
FIRST = datetime(2024, 3, 12, tzinfo=MADRID)
LEVELS = [round(45 + 7.3 * i % 29, 1) for i in range(60)]
ROWS = [(FIRST + timedelta(hours=i), level) for i, level in enumerate(LEVELS)]


def text(row="{t:%Y-%m-%d %H:%M:%S},{v}", header="timestamp,laeq", rows=ROWS):
    lines = [
        row.format(t=t, v=v, c=str(v).replace(".", ","), n=n, e=int(t.timestamp())) for n, (t, v) in enumerate(rows)
    ]
    return "\n".join([header, *lines] if header else lines) + "\n"


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_levels(data, ReadOptions(**{"timezone": "Europe/Madrid", **options}), "levels.csv")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.create_chartsheet().add_chart(openpyxl.chart.LineChart())
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def rezipped(data, member, change):
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(saved := io.BytesIO(), "w", 8, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(member) else old.read(name))
    return saved.getvalue()


NAIVE = [(t.replace(tzinfo=None), v) for t, v in ROWS]
BOOK = workbook(Levels=[("Time", "LAeq"), *NAIVE])
SAVED = {
    "clean": text(),
    "semicolons and decimal commas": text("{t:%F %R};{c}", "timestamp;laeq"),
    "quoted decimal commas": text('"{t:%F %R}","{c}"'),
    "spaces before quotes": text('"{t:%F %R}", "{c}"'),
    "tabs": text("{t:%F %R}\t{v}\t", "timestamp\tlaeq\t"),
    "declared separator": "sep=|\n" + text("{t:%F %R}|{v}", "timestamp|laeq"),
    "titles": "Noise, north gate\nSpring, 2024\n\n" + text("{t:%F %R};{c}", "Zeit;Pegel"),
    "metadata": "Exported,2024-05-01 10:00\nParameter,LAeq\nLAeq,61.2\n" + text("{t:%F %R},{n},{v}", "time,n,leq"),
    "blank rows": text("{t:%F %R},{v}\n\n,\n  "),
    "BOM and Windows line ends": "\ufeff" + text().replace("\n", "\r\n"),
    "old Mac line ends": text().replace("\n", "\r"),
    "BOM and no header": "\ufeff" + text(header=""),
    "upper case": text("{t:%d-%b-%Y %I:%M %p},{v}").upper(),
    "lower case": text("{t:%FT%T%z},{v}").lower(),
    "day first": text("{t:%d/%m/%Y %R},{v}"),
    "month first": text("{t:%-m/%-d/%y %-I:%M:%S %p},{v}"),
    "dots": text("{t:%d.%m.%Y %H.%M};{c}", "Datum;LAeq"),
    "month's name": text('"{t:%A, %B %-d, %Y %R}",{v}'),
    "compact": text("{t:%Y%m%dT%H%M%S},{v}"),
    "digits only": text("{t:%Y%m%d%H%M},{v}"),
    "Unix seconds": text("{e},{v}"),
    "Unix milliseconds": text("{e}000,{v}", "ts,value"),
    "spreadsheet days": "Date,LAeq\n" + "".join(f"{45363 + n / 24:.8f},{v}\n" for n, v in enumerate(LEVELS)),
    "spreadsheet days and a time": "Date,Time,LAeq\n"
    + "".join(f"{45363 + n // 24},{n % 24}:00,{v}\n" for n, v in enumerate(LEVELS)),
    "UTC in the heading": text(header="Time (UTC),LAeq", rows=[(t.astimezone(UTC), v) for t, v in ROWS]),
    "UTC first in the heading": text(header="utc_timestamp,LAeq", rows=[(t.astimezone(UTC), v) for t, v in ROWS]),
    "UTC joined to the heading": text(header="TimeUTC,LAeq", rows=[(t.astimezone(UTC), v) for t, v in ROWS]),
    "an offset in the heading": text(
        header='"Date Time, GMT-03:30",LAeq', rows=[(t - timedelta(hours=4.5), v) for t, v in ROWS]
    ),
    "local time whose heading names its usual offset": text(header="Local time (UTC+2),LAeq"),
    "end joined to the heading": text(header="PeriodEnd,LAeq", rows=[(t + timedelta(hours=1), v) for t, v in ROWS]),
    "other weightings": text("{t:%F %R},70,{v},80", "time,Leq(C),Leq,Leq\n,,dB(A),dB(Z)"),
    "date and time apart": text("{t:%F},00:00:05,{t:%T},{v}", "Date,Duration,Time,LAeq"),
    "date and hour": text("{t:%F},{t.hour},{v}", "date,hour,dBA"),
    "date in parts": text("{t:%Y,%-m,%-d,%-H,%-M},{v}", "year,month,day,hour,minute,Leq"),
    "end before start": text("{t:%F %H}:59,{t:%F %R},{v}", "End,Start,LAeq"),
    "end only": text(header="End time,LAeq", rows=[(t + timedelta(hours=1), v) for t, v in ROWS]),
    "a clock two seconds early": text(rows=[(t - timedelta(seconds=2), v) for t, v in ROWS]),
    "stamps in the middle": text(rows=[(t + timedelta(minutes=30), v) for t, v in ROWS]),
    "hours from 1 to 24": "date,hour,laeq\n" + "".join(f"{t:%F},{t.hour + 1},{v}\n" for t, v in ROWS),
    "a device's other readings": text("{t:%F %R},{v},{t.hour},s{t.day}", "time,laeq,sensor temp,device status"),
    "units": text("{t:%F %R},{v} dB(A)", "Time,LAeq\n[local],[dB]"),
    "other columns": text("{n},88.1,70.2,{t:%F %R},99,41.5,{v}", "id,LZeq,LA10,time,Battery level,LAmin,LAeq_1h"),
    "newest first": text(rows=ROWS[::-1]),
    "shuffled with repeats": text(rows=random.Random(0).sample(ROWS * 2, 120)),
    "total and footer": text() + "Average,61.0\nEnd of report\n",
    "header repeated": text(rows=ROWS[:30]) + text(rows=ROWS[30:]),
    "a comment over two lines": text('{t:%F %R},{v},"rain,\nthen wind"', "time,laeq,comment"),
    "a comment in Latin-1": text("{t:%F %R},{v},Gràcia", "time,laeq,comment").encode("latin-1"),
    "whole numbers as pandas writes them": text("{t:%Y.0,%m.0,%d.0},{t.hour}.0,{v}", "year,month,day,hour,laeq"),
    "xlsx": BOOK,
    "xlsx with notes, a title and parts": workbook(
        Notes=[("Made by the lab",)],
        Data=[("North gate",), (), ("Date", "Time", "LAeq"), *((t.date(), t.time(), v) for t, v in NAIVE)],
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_same_series_however_it_was_saved(how):
    series = read(SAVED[how]).series
    assert (series.start, series.step, series.leq_db.tolist()) == (FIRST.timestamp(), 3600, LEVELS)


@pytest.mark.parametrize(
    ("name", "options", "column", "rows", "leq"),
    [
        ("nti-xl2-log.txt", {}, "LAeq_dt", 186, 31.80),
        ("logged-broadband.txt", {}, "LAeq", 300, 27.50),
        ("noise-sentry.csv", {}, "LEQ dB -A", 1800, 75.78),
        ("smart-citizen-sd.csv", {}, "NOISE_A", 1009, 42.21),
        ("sonitus-hourly.tsv", {"timezone": "Europe/Dublin"}, "laeq_Ballymun4", 2820, 63.85),
        ("minute-levels.csv", {}, "LEQ dB -A", 16470, 50.76),
        ("barcelona-portal.csv", {"timezone": "Europe/Madrid", "sensor": "391"}, "Nivell_LAeq_1h", 1690, 71.41),
    ],
)
def test_real_exports_give_their_leq(name, options, column, rows, leq):
    found = read_levels(shared(f"data/exports/{name}"), ReadOptions(**options))
    assert (found.level_column, found.rows) == (column, rows)
    assert summarise(assess(found.series)).leq == pytest.approx(leq, abs=0.011)


def test_sonitus_gives_its_lden_with_stamps_at_the_end():
    found = read_levels(shared("data/exports/sonitus-hourly.tsv"), ReadOptions("Europe/Dublin", stamps="end"))
    assert (summarise(assess(found.series)).lden, found.nonexistent_times) == (67.56, 0)


def test_an_nti_log_is_stamped_at_the_end_and_its_summary_is_not_a_level():
    head = "\tDate\tTime\tLAeq_dt\tLAeq\tLAFmax\tLAFmax_dt\n"
    rows = "".join(f"\t2024-03-12\t10:00:0{n}\t5{n}.0\t50.0\t90.0\t6{n}.0\n" for n in (1, 2, 3))
    summary = "\t2024-03-12\t10:00:03\t70.0\t70.0\t90.0\t90.0\n"
    log = f"# Broadband LOG Results\n{head}{rows}\n# Results over whole log period\n{head}{summary}"
    series = read(log, timezone="UTC").series
    assert series.start == datetime(2024, 3, 12, 10, tzinfo=UTC).timestamp()
    assert (series.leq_db.tolist(), series.lmax_db.tolist()) == ([51, 52, 53], [61, 62, 63])


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("stamps", ["start", "end"])
@pytest.mark.parametrize("order", ["logged", "newest first", "sorted as text"])
def test_local_stamps_across_both_clock_changes(zone, stamps, order):
    start = int(datetime(2024, 3, 1, tzinfo=UTC).timestamp())
    levels = np.round(np.random.default_rng(0).uniform(40, 80, 250 * 48), 1)
    instants = start + 1800 * (np.arange(len(levels)) + (stamps == "end"))
    rows = [
        (datetime.fromtimestamp(t, ZoneInfo(zone)).strftime("%F %R"), v) for t, v in zip(instants, levels, strict=True)
    ]
    rows = {"logged": rows, "newest first": rows[::-1], "sorted as text": sorted(rows, key=lambda row: row[0])}[order]
    series = read("time,laeq\n" + "".join(f"{t},{v}\n" for t, v in rows), timezone=zone, stamps=stamps).series
    assert (series.start, series.step, series.leq_db.tolist()) == (start, 1800, levels.tolist())


def test_an_end_stamp_may_be_written_by_the_clock_that_its_interval_started_on():
    hours = ["01:00", "02:00", "03:00", "03:00", "04:00"]
    log = "time,laeq\n" + "".join(f"2024-10-27 {hour},5{n}\n" for n, hour in enumerate(hours))
    assert read(log, stamps="end").series.leq_db.tolist() == [50, 51, 52, 53, 54]


def test_times_that_do_not_exist_are_counted_and_reported():
    found = read("time,laeq\n" + "".join(f"2024-03-31 0{hour}:00,5{hour}\n" for hour in range(5)))
    assert (found.nonexistent_times, found.series.leq_db.tolist()) == (1, [50, 51, 53, 54])
    assert "1 row, from 2024-03-31 02:00:00" in found.notes[0]


def test_without_a_zone_the_periods_follow_the_offsets_in_the_file():
    rows = [((FIRST.astimezone(UTC) + timedelta(hours=n)).astimezone(MADRID), 50 + n % 24) for n in range(900)]
    told, untold = (read(text("{t:%FT%T%z},{v}", rows=rows), timezone=zone) for zone in ("Europe/Madrid", None))
    assert summarise(assess(untold.series)).days == summarise(assess(told.series)).days
    assert "No time zone was given" in untold.notes[0]


@pytest.mark.parametrize(
    ("minutes", "expected", "step"),
    [
        ([120, 480, 840], None, 3600),
        ([120, 240, 360, 480, 600, 720], 1800, 1800),
        ([90, 480, 1230], None, 1800),
        ([120, 180, 1200], 3600, 3600),
        ([*range(120, 150), *range(600, 630)], 1800, 60),
        (range(0, 1440, 60), 1800, 3600),
        ([600], 1800, 1800),
    ],
)
@pytest.mark.parametrize("days", [1, 9])
def test_the_step_of_a_file_that_holds_a_few_blocks_a_day(minutes, expected, step, days):
    if days == 1 and minutes == [90, 480, 1230]:
        minutes = [*minutes, 1440]
    rows = [(FIRST + timedelta(days=day, minutes=minute), 60.5) for day in range(days) for minute in minutes]
    series = read(text(rows=rows), expected_step=expected).series
    assert series.step == step
    assert series.instants[~np.isnan(series.leq_db)].tolist() == [t.timestamp() for t, _ in rows]


@pytest.mark.parametrize("step", [10, 60, 900, 3600])
def test_wandering_stamps_keep_their_step(step):
    wander = random.Random(step)
    rows = [(FIRST + timedelta(seconds=n * step + wander.randint(0, 2)), v) for n, v in enumerate(LEVELS)]
    series = read(text(rows=rows)).series
    assert (series.step, series.leq_db.tolist()) == (step, LEVELS)


def test_a_longer_step_averages_energy_and_knows_its_coverage():
    rows = [(FIRST + timedelta(minutes=n), level) for n, level in enumerate([40, 80] * 3 + [50])]
    series = read(text(rows=rows), step=120).series
    assert series.leq_db == pytest.approx([76.99, 76.99, 76.99, 50], abs=0.01)
    assert series.coverage.tolist() == [1, 1, 1, 0.5]


def test_faulty_and_absent_levels_are_missing():
    cells = ["", "null", 50, 0, "-inf", 812.5, "N/A", "--.-", 51]
    found = read(text(rows=[(t, cell) for (t, _), cell in zip(ROWS, cells, strict=False)]))
    assert np.flatnonzero(~np.isnan(found.series.leq_db)).tolist() == [2, 8]
    assert found.implausible_levels == 2


def test_a_log_may_start_with_a_long_outage():
    outage = [(FIRST - timedelta(hours=hours), "") for hours in range(1500, 0, -1)]
    assert read(text(rows=outage + ROWS)).series.leq_db[1500:].tolist() == LEVELS


@pytest.mark.parametrize(("heading", "cell"), [("Duration", "00:15:00"), ("End", "{t:%F %H}:15")])
def test_short_samples_are_not_taken_for_whole_hours_unsaid(heading, cell):
    content = text(f"{{t:%F %R}},{cell},{{v}}", f"Start,{heading},LAeq")
    [note] = read(content).notes
    assert "it lasted 900 s; --step 900" in note
    assert read(content, step=900).series.measured_s.sum() == 900 * len(ROWS)


def test_the_fast_maximum_is_taken_before_the_slow_one():
    assert read(text("{t:%F %R},{v},80,85", "time,LAeq,LASmax,LAFmax")).lmax_column == "LAFmax"


TWO_SENSORS = text("{t:%F %R},A,{v}\n{t:%F %R},B,70", "time,station,laeq")
TWO_COLUMNS = text("{t:%F %R},70,99,{v}", "time,laeq_north,lmax_north,laeq_south")
TWO_SHEETS = workbook(North=[("Time", "LAeq"), *((t, 70) for t, _ in NAIVE)], South=[("Time", "LAeq"), *NAIVE])


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (TWO_SENSORS, '2 sensors in "station": "A", "B".*--sensor', {"sensor": "a"}),
        (TWO_SENSORS.replace("station", "k"), "lines 2 and 3.*--sensor-column", {"sensor": "A", "sensor_column": "k"}),
        (TWO_COLUMNS, '"laeq_north", "laeq_south".*--level-column', {"level_column": "4"}),
        (TWO_COLUMNS, "several columns", {"sensor": "south"}),
        (TWO_SHEETS, '"North", "South".*--sheet', {"sheet": "south"}),
        (text("{t:%F %R},{v},12.5", "time,a,b"), "no LAeq column.*--level-column", {"level_column": "A"}),
        (text(header="time,temperature"), "no LAeq column", {"level_column": "temperature"}),
        (text(header="time,Leq(C)"), "no LAeq column", {"level_column": "2"}),
        (text(header="time,Leq\n,dBZ"), 'no LAeq column among "time", "Leq dBZ"', {"level_column": "2"}),
        (text("{t:%d/%m/%Y %R},{v}", rows=ROWS[:20]), '"12/03/2024 00:00".*--day-first', {"day_first": True}),
        (text("{t:%m/%d/%Y %R},{v}", rows=ROWS[:20]), "--month-first", {"day_first": False}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    series = read(content, **options).series
    assert (series.start, series.leq_db[:20].tolist(), series.lmax_db) == (FIRST.timestamp(), LEVELS[:20], None)


MINUTES_THEN_FIVES = [(FIRST + timedelta(minutes=n), 50.5) for n in (*range(100), *range(100, 400, 5))]
REFUSED = {
    'line 4: "6O.1" is not a level': text().replace("59.6", "6O.1"),
    'line 3: "2024-02-30 01:00:00" is not a date': text().replace("03-12 01", "02-30 01"),
    'line 3: "" is not a date': text().replace("2024-03-12 01:00:00", ""),
    "line 2: .* is not a time from 1980 to 2099": text().replace("2024-03-12 00", "1970-01-01 00"),
    "commas both separate cells and mark decimals": text("{t:%F %R},{c}"),
    "line 3: .*unclosed quote": text("{t:%F %R},{v},ok", "time,laeq,note").replace("52.3,ok", '52.3,"oh'),
    "line 102: levels come every 300 s": text(rows=MINUTES_THEN_FIVES),
    "several levels a second": text("{t:%F %R}:00.{n:02},{v}", rows=[(FIRST, 50)] * 50),
    "an hour apart or less": text("{t:%F},{v}", rows=ROWS[::24]),
    "no level from 10 to 150 dB": text("{t:%F %R},0.02"),
    "looks like a range of times": text("{t:%F %R}-{n:02}:59,{v}", rows=ROWS[:10]),
    "a year of two digits": text("{t:%y-%m-%d %R},{v}"),
    "a line of over 1 MB": b"," * 3_000_000,
    "is empty": " \n",
    "no row with a date and a level": "time,laeq\n",
    "neither UTF-8 text nor an xlsx": text().encode("utf-16"),
    "damaged workbook": BOOK[:900],
    "over 16,000,000 steps": text("{t:%F %R}:{n:02},{v}", rows=[(FIRST, 50)] * 50) + "2090-01-01 00:00:00,50\n",
    "over 2,000 columns": "a," * 3000,
    "over 10,000,000 lines": b"a" + b"\n" * 10_000_001,
    "spans over 20,000,000 cells": rezipped(BOOK, "sheet1.xml", lambda xml: xml.replace(b'"B61"', b'"XFD1048576"')),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message])


def test_oversized_files_are_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 256 MB"):
        read_levels(tmp_path / "huge.csv")
    with pytest.raises(InputError, match="unpacks to over 256 MB"):
        read(rezipped(BOOK, "sheet1.xml", lambda xml: xml + b" " * 2**28))


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        place = chance.randrange(min(len(data), chance.choice([60, 200, 10**6])) + 1)
        bits = [
            b"",
            b",",
            b";",
            b'"',
            b"\n",
            b"\0",
            b"\xff",
            b"9",
            b"0",
            b"-",
            b":",
            b" ",
            b"9" * 70,
            b"+23:59",
            b"e999",
        ]
        data[place : place + chance.choice([0, 1, 1, 5, 10**6])] = chance.choice(bits)
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_gives_levels_or_a_message(seed):
    chance, outcomes = random.Random(seed), set()
    samples = [content.encode() for content in (*SAVED.values(), TWO_SENSORS) if isinstance(content, str)]
    for _ in range(250):
        if chance.random() < 0.1:
            member = chance.choice(["sheet1.xml", "styles.xml", "workbook.xml", "Strings.xml"])
            data = chance.choice([damaged(BOOK, chance), rezipped(BOOK, member, lambda xml: damaged(xml, chance))])
        else:
            data = damaged(chance.choice(samples), chance)
        options = {"timezone": chance.choice([None, "Europe/Madrid"]), "step": chance.choice([None, None, None, 1800])}
        for reader in (lambda data, options=options: read(data, **options).series.leq_db, read_table):
            try:
                found = reader(data)
            except InputError as error:
                outcomes.add(bool(error.field))
            else:
                outcomes.add("read")
                assert reader is read_table or 10 <= np.nanmin(found) <= np.nanmax(found) <= 150.001
    assert outcomes == {True, "read"}


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2070, 1, 1)),
    st.sampled_from([1, 7, 60, 300, 1800, 3600]),
    st.lists(st.floats(10, 150), min_size=2, max_size=40),
    st.sampled_from(["%FT%TZ", "%d %b %Y %T", "%Y/%m/%d %I:%M:%S %p", "%d.%m.%y %T"]),
)
def test_any_series_is_read_back(first, step, levels, spelling):
    first = first.replace(microsecond=0, tzinfo=UTC)
    rows = [(first + timedelta(seconds=n * step), level) for n, level in enumerate(levels)]
    series = read(text(f"{{t:{spelling}}},{{v}}", rows=rows), timezone="UTC").series
    assert series.step == step
    assert abs(series.start - first.timestamp()) <= (step / 2 if step >= 60 else 0)
    assert series.leq_db == pytest.approx(levels, abs=1e-12)


@pytest.mark.parametrize(
    "content",
    [
        b"id,width,kind\na,1.5,x y\nb,,z\n",
        b"id,width,kind\n,[cm],\na,1.5,x y\nb,,z\nTotal,1.5,\n",
        "\ufeffMy table, 2024\r\n\r\nID; Width; Kind;\r\na; 1,5; x y;\r\n;;;\r\nb; NA; z;\r\n".encode(),
        b'Survey,,\nMade,today,\nid,width,kind\na,"1,5",x y\nb,,z\n',
        workbook(Notes=[("Read me",)], Data=[("Title",), ("id", "width", "kind"), ("a", 1.5, "x y"), ("b", None, "z")]),
    ],
)
def test_a_table_is_the_same_however_it_was_saved(content):
    table = read_table(content)
    assert [heading.lower() for heading in table.headings] == ["id", "width", "kind"]
    assert (table.texts(table.index("KIND")), table.numbers(2)) == (["x y", "z"], None)
    np.testing.assert_array_equal(table.numbers(table.index("2")), [1.5, np.nan])


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ('a,b\n950,0.5\n"1,250",2\n', [950, 1250]),
        ("a;b\n950;0,5\n1.250;2\n", [950, 1250]),
        ("a;b\n950;1\n1\N{NO-BREAK SPACE}250,5;2\n", [950, 1250.5]),
        ('a,b\n"1,250",1\n"2,000,000",2\n', [1250, 2_000_000]),
        ("a;b\n950;0,5\n1,250;2\n", [950, 1.25]),
        ("a;b\n0,950;1\n1,250;2\n", [0.95, 1.25]),
        ("a,b\n950,1\n1.250,2\n", [950, 1.25]),
    ],
)
def test_a_tables_other_numbers_tell_thousands_from_decimals(content, numbers):
    assert read_table(content.encode()).numbers(0) == pytest.approx(numbers)


def test_a_comma_that_could_mark_either_is_refused():
    with pytest.raises(InputError, match='line 3: the comma in "1,250" could mark thousands or decimals'):
        read_table(b"a;b\n950;1\n1,250;2\n").numbers(0)


def test_a_workbook_of_many_small_sheets_is_within_the_limit():
    assert read_table(workbook(**{f"Week {n}": [("a", "b"), (1, 2)] for n in range(12)})).rows == [["1", "2"]]


def test_a_table_names_the_line_or_column_at_fault():
    with pytest.raises(InputError, match="line 4 has 3 cells under 2 headings"):
        read_table(b"a,b\n1,2\n1,2\n1,2,5\n")
    with pytest.raises(InputError, match='no column "c"; its columns are "a", "b"'):
        read_table(b"a,b\n1,2\n").index("c")
