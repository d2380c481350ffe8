"""Batch files as people save them."""

import openpyxl
import pytest

from noisenap.flashing import read_batch
from noisenap_analysis.errors import InputError

CLEAN = (
    "id,timezone,latitude,meter,wifi,wifi_password\n"
    'library,Europe/Madrid,41.38,"modbus,baud=4800",IoT,00123456\n'
    "007,Europe/Madrid,-3.5,,Guest,\n"
)
SAVED = {
    "semicolons": "ID;Time Zone;Lat;Meter;SSID;WiFi password\r\n"
    "library;Europe/Madrid;41,38;MODBUS, baud=4800;IoT;00123456"
    "\r\n007;Europe/Madrid;-3,5;;Guest;\r\n;;;;;\r\n",
    "title": "\ufeffCampus sensors 2027\n\n" + CLEAN.replace("\n007", "\n\n 007 "),
    "notes": "Notes\tSensor\tZone\tLatitude\tMeter\tWi-Fi\tPassword\nby the door\tlibrary\tEurope/Madrid\t41.38\t"
    "modbus baud=4800\tIoT\t00123456\n\t007\tEurope/Madrid\t-3.5\t\tGuest\t\n",
}


def read(tmp_path, text, **shared):
    path = tmp_path / "sensors.csv"
    path.write_text(text, newline="")
    return read_batch(path, shared, lambda ssid: f"asked for {ssid}", print)


def test_cells_override_options_and_missing_passwords_are_asked_for(tmp_path):
    library, second = read(tmp_path, CLEAN, meter="dnms", holidays="es-ct")
    assert (library.id, second.id) == ("library", "007")
    assert second.details == {"timezone": "Europe/Madrid", "holidays": "ES-CT", "latitude": -3.5}
    assert library.settings.as_sent() == {
        "wifi": {"ssid": "IoT", "password": "00123456"},
        "meter": {"type": "modbus", "baud": 4800},
    }
    assert second.settings.as_sent() == {
        "wifi": {"ssid": "Guest", "password": "asked for Guest"},
        "meter": {"type": "dnms"},
    }


@pytest.mark.parametrize("name", SAVED)
def test_it_reads_the_same_however_it_was_saved(tmp_path, name):
    assert read(tmp_path, SAVED[name]) == read(tmp_path, CLEAN)


def test_a_workbook_keeps_whole_numbers_whole(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "wifi", "wifi_password"], [12, "IoT", 1234567890]):
        book.active.append(row)
    book.save(tmp_path / "sensors.xlsx")
    (wishes,) = read_batch(tmp_path / "sensors.xlsx", {}, str, print)
    assert (wishes.id, wishes.settings.wifi.password) == ("12", "1234567890")


def test_a_name_on_two_lines_becomes_one(tmp_path):
    assert read(tmp_path, 'id,name\na,"North\ngate"\n')[0].details == {"name": "North gate"}


def test_a_list_of_ids_is_enough(tmp_path):
    assert [wishes.id for wishes in read(tmp_path, "id\na\nb\n")] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,IoT,hush-hush\nb,IoT,hush-hush\n", "needs a row of headings"),
        ("id,name\na,x\na,y\n", 'line 3: "a" is there twice'),
        ("id,name\na,x\n,y\n", "line 3: id: it needs 1 to 64 letters"),
        ("id,timezone\na,Madrid\n", "line 2: timezone: .*Madrid"),
        ("id,meter\na,pcb\n", "line 2: meter: the type 'pcb' is not one of pcb-artists"),
        ("id,meter\na,dnms baud=1\n", "dnms has no option 'baud'"),
        ("id,wifi,password\na,IoT,hush\n", "line 2: wifi: a WPA password has at least 8"),
        ("id,password\na,hush-hush\n", "line 2 has a WiFi password but no network"),
        ("id,ntp\na,ntp://clock\n", "line 2: ntp_host: give only a host's name"),
        ("id,name\na,bell\x07\n", "line 2: name: it must be one line of text"),
        ("id,ssid,wifi\na,x,y\n", "two columns for wifi"),
        ("id;battery_mah\na;3.400\n", "without a thousands separator"),
    ],
)
def test_a_mistake_is_named_and_no_password_is(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, text)
    assert "hush" not in str(caught.value)
