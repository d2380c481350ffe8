"""Backups hold everything, and a bad one changes nothing."""

import datetime
import json
import sqlite3
import stat
import subprocess
import threading
from contextlib import closing

import pytest
from sqlalchemy import JSON, Boolean, Date, Float, Integer, LargeBinary, insert, select

from noisenap.backup import back_up, prepare_resends, restore
from noisenap.broker.tls import broker_access, server_pem
from noisenap.ingest.batches import Ingest
from noisenap.ingest.refusals import Incoming
from noisenap.sensors import NewSensor, add_sensor, delete_sensor, list_sensors
from noisenap.store.tables import all_tables
from noisenap.tokens import authenticate
from noisenap_analysis.errors import InputError
from tests.conftest import NOW, on_both_databases
from tests.programs import NOISENAP, noisenap
from tests.wire import HOUR, levels

AWKWARD = "tab\t line\n \\N 'é' \"☂\""
SAMPLES = [
    (JSON, {"z": [1.5, None], "a": AWKWARD}),
    (Boolean, True),
    (Date, datetime.date(2026, 2, 28)),
    (Float, 0.1),
    (LargeBinary, bytes(range(256))),
]
REWRITTEN_BY_RESTORE = {"workers", "account_revision", "resend_orders"}
ADDED_TO_BY_RESTORE = {"changes", "tokens"}


def fill_every_table(site):
    """Two rows in each table that the schema has now: one with every value, and one with every null."""

    def value(column, number):
        if column.foreign_keys:
            column = next(iter(column.foreign_keys)).column
        if column.table.name == "sensor_states" and column.name == "status":
            return {"time": NOW, "backlog_minutes": 0}
        default = number if isinstance(column.type, Integer) else f"{AWKWARD}{number}"
        return next((sample for kind, sample in SAMPLES if isinstance(column.type, kind)), default)

    with site.database.write() as db:
        for table in all_tables().sorted_tables:
            for number in (1, 2):
                columns = [column for column in table.columns if number == 1 or not column.nullable]
                db.execute(insert(table), {column.name: value(column, number) for column in columns})


def everything(site):
    with site.database.read() as db:
        return {t.name: db.execute(select(t).order_by(*t.primary_key)).all() for t in all_tables().sorted_tables}


def add(site, *names):
    with site.database.write() as db:
        return [add_sensor(db, NewSensor(id=name, timezone="UTC"), site.author("test"))[0] for name in names]


def send(site, kind, message, sensor="a"):
    answers = Ingest(site).handle([Incoming(sensor, kind, json.dumps(message).encode())])
    return json.loads(answers[-1].payload)


def test_every_row_of_every_table_goes_from_sqlite_to_postgresql_and_back(new_site, postgres, tmp_path):
    pilot, city, back = new_site(), new_site(database_url=postgres.new_database()), new_site()
    fill_every_table(pilot)
    restore(city, pilot.settings.data_dir / "noisenap.db")
    back_up(city, tmp_path / "backup")
    restore(back, tmp_path / "backup")
    for copy in (everything(city), everything(back)):
        for name, rows in everything(pilot).items():
            assert len(rows) == 2
            if name in ADDED_TO_BY_RESTORE:
                assert set(rows) < set(copy[name])
            elif name not in REWRITTEN_BY_RESTORE:
                assert repr(sorted(copy[name], key=repr)) == repr(sorted(rows, key=repr)), name


def test_ids_go_on_from_the_last_one_given_even_if_its_row_is_gone(new_site, postgres, tmp_path):
    site = new_site()
    for turn, options in enumerate([{"database_url": postgres.new_database()}, {}]):
        _, gone = add(site, f"kept-{turn}", "gone")
        with site.database.write() as db:
            delete_sensor(db, "gone", False, site.author("test"))
        back_up(site, tmp_path / f"{turn}.db")
        site = new_site(**options)
        restore(site, tmp_path / f"{turn}.db")
        assert add(site, f"new-{turn}")[0].key == gone.key + 1


def test_the_ca_is_restored_and_the_new_machine_gets_a_working_token(new_site, tmp_path):
    old, new = new_site(public_host="noise.example"), new_site(public_host="noise.example")
    assert server_pem(new) != server_pem(old)
    assert broker_access(new) != broker_access(old)
    back_up(old, tmp_path / "backup")
    restore(new, tmp_path / "backup")
    assert broker_access(new) == broker_access(old)
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
    with new.database.read() as db:
        assert authenticate(db, (new.settings.data_dir / "admin-token").read_text().strip()).scope == "admin"


@on_both_databases
def test_a_backup_taken_during_writes_is_of_one_instant(site, tmp_path):
    done = threading.Event()

    def keep_adding():
        while not done.is_set():
            added.extend(add(site, f"s{len(added)}"))

    added = []
    writer = threading.Thread(target=keep_adding)
    writer.start()
    try:
        back_up(site, tmp_path / "backup")
    finally:
        done.set()
        writer.join()
    with closing(sqlite3.connect(tmp_path / "backup")) as copy:
        counts = {copy.execute(f"SELECT count(*) FROM {t}").fetchone() for t in ("sensors", "sensor_states", "changes")}
    assert len(counts) == 1
    assert counts < {(count,) for count in range(len(added))}


@pytest.mark.parametrize(
    ("status", "since"),
    [
        ({"time": NOW, "backlog_minutes": 1}, HOUR - 86_400),
        ({"time": NOW, "backlog_minutes": 5000}, 0),
        ({"time": None}, 0),
        (None, 0),
    ],
    ids=["up to date", "behind", "no clock", "never reported"],
)
def test_a_sensor_is_asked_to_resend_until_it_confirms(site, status, since):
    add(site, "a")
    send(site, "levels", levels("b"))
    if status:
        assert "resend" not in send(site, "status", {"batch": "s", **status})
    prepare_resends(site)
    order = send(site, "status", {"batch": "s", "resent": "older"})["resend"]
    assert order["from"] == since
    assert send(site, "status", {"batch": "s"})["resend"] == order
    assert "resend" not in send(site, "status", {"batch": "s", "resent": order["token"]})
    assert "resend" not in send(site, "status", {"batch": "s"})


def test_a_second_restore_still_asks_for_what_the_first_was_owed(site):
    add(site, "a")
    prepare_resends(site)
    send(site, "levels", levels("b"))
    first = send(site, "status", {"batch": "s", "time": NOW})["resend"]
    prepare_resends(site)
    second = send(site, "status", {"batch": "s", "resent": first["token"]})["resend"]
    assert second["from"] == first["from"] == 0


@on_both_databases
def test_a_database_in_use_is_replaced_only_when_asked_and_is_set_aside(site, new_site, tmp_path):
    add(site, "old")
    back_up(site, tmp_path / "backup")
    add(site, "later")
    with pytest.raises(InputError, match="--replace"):
        restore(site, tmp_path / "backup")
    _, set_aside = restore(site, tmp_path / "backup", replace=True)
    restore(other := new_site(), set_aside)
    for restored, ids in [(site, ["old"]), (other, ["later", "old"])]:
        with restored.database.read() as db:
            assert [sensor.id for sensor in list_sensors(db)] == ids


def test_a_damaged_foreign_or_newer_file_changes_nothing(site, tmp_path):
    add(site, "a")
    whole = back_up(site, tmp_path / "whole").file.read_bytes()
    with closing(sqlite3.connect(tmp_path / "whole")) as newer, newer:
        newer.execute("UPDATE alembic_version SET version_num = '9999'")
    before = everything(site)
    for content, message in [
        (whole[: len(whole) // 2], "not a whole"),
        (whole[:-8192] + bytes(8192), "not a whole"),
        (b"time,level\n" * 100, "not a whole"),
        (b"", "no noisenap data"),
        ((tmp_path / "whole").read_bytes(), "newer noisenap"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(InputError, match=message):
            restore(site, tmp_path / "bad", replace=True)
    assert everything(site) == before


def test_restoring_over_a_damaged_database_says_how_to_go_on(site, tmp_path):
    add(site, "a")
    back_up(site, tmp_path / "copy")
    site.database.close()
    present = site.settings.data_dir / "noisenap.db"
    whole = present.read_bytes()
    for damaged in (b"x" * 9000, whole[:-8192] + b"x" * 8192):
        present.write_bytes(damaged)
        with pytest.raises(InputError, match=r"move noisenap.db\* to another folder"):
            restore(site, tmp_path / "copy", replace=True)
    present.rename(tmp_path / "damaged")
    assert restore(site, tmp_path / "copy")[0].sensors == 1


def test_a_postgresql_that_was_installed_without_a_locale_takes_any_text(site, new_site, postgres, tmp_path):
    fill_every_table(site)
    back_up(site, tmp_path / "copy")
    plain = new_site(database_url=postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0"))
    restore(plain, tmp_path / "copy")
    assert everything(plain)["sensors"] == everything(site)["sensors"]


def test_a_backup_can_be_piped_from_one_server_into_another(site, tmp_path):
    add(site, "a")
    piped = subprocess.check_output([*NOISENAP, "backup", "-", "--data-dir", site.settings.data_dir])
    done = subprocess.check_output([*NOISENAP, "restore", "-", "--json", "--data-dir", tmp_path / "new"], input=piped)
    assert json.loads(done) == {"file": "-", "sensors": 1, "hours": 0, "newest_hour": None, "set_aside": None}


def test_a_backup_says_which_database_it_copied_and_how_fresh_that_is(site, tmp_path):
    add(site, "a")
    send(site, "levels", {"batch": "b", "runs": [{"start": NOW - 60, "leq": [50]}]})
    told = noisenap("backup", tmp_path / "copy", "--data-dir", site.settings.data_dir).stdout
    assert str(site.settings.data_dir / "noisenap.db") in told
    assert "1 sensor and 1 hour of readings, the newest from 2026-01-01 01:00 UTC" in told


def test_backup_never_overwrites_and_never_copies_nothing(site, tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        back_up(site, tmp_path / "taken")
    done = noisenap("backup", tmp_path / "new", "--data-dir", tmp_path / "elsewhere")
    assert (done.returncode, "there is no database" in done.stderr) == (1, True)
    assert not (tmp_path / "new").exists()
