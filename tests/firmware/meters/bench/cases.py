"""Run on MicroPython as `cases.py CASE TYPE BOARD`. `any_` cases hold for every type of meter."""

import math
import sys
import time

import devices
import esp32
from machine import Bench, Pin

from noisenap_firmware import meters

DEVICES = {
    "pcb-artists": devices.PcbArtists,
    "dnms": devices.Dnms,
    "sen0232": devices.Analog,
    "modbus": devices.Modbus,
}


def street(at_ms):
    """Five seconds at 40 dB and five at 80, which average to 77.0."""
    return 80 if at_ms // 5000 % 2 else 40


def murmur(at_ms):
    return 45 + at_ms // 1000 % 3


class Rig:
    def __init__(self, sound=street, device=(), **settings):
        self.device = DEVICES.get(TYPE, devices.Microphone)(sound)
        if (TYPE, Bench.board) == ("sph0645", "esp32"):
            self.device.shift = 1
        for name, value in dict(device).items():
            setattr(self.device, name, value)
        time.sleep_ms(10)
        self.meter = meters.build(dict({"type": TYPE}, **settings), Bench.board)
        self.start()

    def start(self):
        self.meter.start()
        self.run(self.meter.warmup_ms)
        self.meter.take()

    def run(self, ms, every_ms=None):
        end_ms = time.elapsed_ms + ms
        while time.elapsed_ms < end_ms:
            time.sleep_ms(min(every_ms or self.meter.poll_ms, end_ms - time.elapsed_ms))
            before_ms = time.elapsed_ms
            self.meter.poll()
            assert time.elapsed_ms - before_ms <= 250, "poll blocked"

    def minute(self, after_ms=0, every_ms=None):
        self.run(60_000 - after_ms, every_ms)
        return self.meter.take()


def good(result, leq_db=77.0, lmax_db=80, coverage=0.98, within_db=0.2):
    assert result[3] is None and result[2] >= coverage, result
    assert abs(result[0] - leq_db) <= within_db and abs(result[1] - lmax_db) <= 0.15, result


def missing(result, *faults):
    assert result[:2] == (None, None) and result[3] in faults, result


def any_averages_energy_across_the_tick_wrap():
    rig = Rig()
    assert rig.meter.name == TYPE
    good(rig.minute())
    good(rig.minute())


def any_is_not_upset_by_extra_polls():
    good(Rig().minute(every_ms=37))


def any_keeps_a_one_second_bang():
    leq_db = 10 * math.log10((59 * 10**4.6 + 10**10) / 60)
    good(Rig(lambda at_ms: 100 if 20_400 <= at_ms < 21_400 else murmur(at_ms)).minute(), leq_db, 100, within_db=0.6)


def any_calls_a_stuck_level_flat():
    missing(Rig(lambda _: 47).minute(), "meter-flat")


def any_keeps_a_night_on_its_floor():
    floor_db = meters.defaults(TYPE, Bench.board)["floor_db"] + 2
    good(Rig(lambda _: floor_db).minute(), floor_db, floor_db)


def any_shows_a_calibrator_in_a_short_test():
    rig = Rig(lambda _: 94)
    rig.run(3000)
    good(rig.meter.take(), 94, 94, coverage=0.9)


def any_reports_being_unplugged_and_recovers():
    rig = Rig()
    rig.run(20_000)
    rig.device.plugged = False
    missing(rig.minute(20_000), "meter-no-answer", "meter-absurd", "meter-flat")
    missing(rig.minute(), "meter-no-answer", "meter-absurd", "meter-flat")
    rig.device.plugged = True
    rig.minute()
    good(rig.minute())


def any_names_a_pin_that_does_not_exist():
    missing(Rig(power_pin=99).minute(), "meter-setup")


def any_is_switched_by_its_power_pin():
    rig = Rig(device={"power_pin": 15}, power_pin=15)
    good(rig.minute())
    rig.meter.stop()
    assert Bench.pins[15]["value"] == 0 and not time.every_ms
    assert all(Bench.pins[rig.meter.options[name]]["mode"] == Pin.IN for name in rig.meter.bus_pins)
    if Bench.board == "esp32":
        assert Bench.pins[15]["hold"] and esp32.held_in_deep_sleep
    rig.meter.poll()
    assert Bench.pins[15]["value"] == 0
    time.sleep_ms(3_600_000)
    rig.start()
    good(rig.minute())


def any_can_be_stopped_unstarted_and_absent():
    meters.build({"type": TYPE, "power_pin": 15, "power_active_low": True}, Bench.board).stop()
    assert Bench.pins[15]["value"] == 1


def any_loads_only_its_own_driver():
    meters.build({"type": TYPE}, Bench.board)
    drivers = {"noisenap_firmware.meters." + entry[0] for entry in meters.TYPES.values()}
    assert len(drivers & set(sys.modules)) == 1


def pcb_artists_sleeps_and_wakes():
    rig = Rig()
    rig.meter.stop()
    assert rig.device.asleep()
    rig.start()
    good(rig.minute())


def pcb_artists_sleeps_in_a_boot_that_never_started_it():
    device = devices.PcbArtists(street)
    time.sleep_ms(10)
    meters.build({"type": TYPE}, Bench.board).stop()
    assert device.asleep()


def pcb_artists_loses_nothing_to_a_ten_second_upload():
    good(Rig().minute(every_ms=10_000))


def pcb_artists_admits_a_gap_longer_than_its_history():
    rig = Rig()
    time.sleep_ms(20_000)
    result = rig.minute(20_000)
    missing(result, "meter-gaps")
    assert 0.85 < result[2] < 0.88


def pcb_artists_is_set_up_again_after_a_brownout():
    rig = Rig(murmur)
    rig.run(20_000)
    rig.device.reset()
    good(rig.minute(20_000), 46.1, 47, coverage=0.9)
    assert rig.device.average_ms == 125


def pcb_artists_drops_a_minute_with_a_stuck_bus():
    rig = Rig()
    for byte in (0, 255):
        rig.device.stuck_byte = byte
        rig.run(1000)
        rig.device.stuck_byte = None
        missing(rig.minute(1000), "meter-absurd")
    good(rig.minute())


def dnms_loses_one_second_to_a_bad_checksum():
    rig = Rig(murmur)
    rig.device.garble = 1
    result = rig.minute()
    good(result, 46.1, 47)
    assert result[2] < 0.99
    rig.device.garble = 10
    missing(rig.minute(), "meter-garbled")


def dnms_drops_a_minute_with_an_impossible_level():
    rig = Rig()
    for levels in ((812.0, 40.0, 80.0), (0.0, 0.0, 0.0), (float("nan"),) * 3, (60.0, 50.0, float("inf"))):
        rig.device.levels = levels
        rig.run(1100)
        rig.device.levels = None
        missing(rig.minute(1100), "meter-absurd")


def dnms_gives_up_on_a_result_that_never_comes():
    missing(Rig(device={"compute_ms": 10**6}).minute(), "meter-not-ready")


def dnms_is_not_mistaken_for_another_device():
    missing(Rig(device={"version": b"SPS30 at address 5"}).minute(), "meter-unknown-device")


def dnms_is_told_its_microphone():
    assert Rig(microphone="im72d128").device.microphone == "IM72D128"


def dnms_weighs_unequal_intervals_by_duration():
    rig = Rig(lambda at_ms: 80 if at_ms < 35_000 else 40)
    time.sleep_ms(29_900)
    rig.meter.poll()
    good(rig.minute(29_900))


def sen0232_stands_for_any_analog_meter():
    line = {"db_per_volt": 30, "db_at_zero_volts": 25}
    good(Rig(device=line, type="analog", **line).minute())


def sen0232_does_not_invent_what_it_missed():
    rig = Rig()
    time.sleep_ms(7000)
    missing(rig.minute(7000), "meter-gaps")


def modbus_has_a_settable_layout():
    device = {"line": (4800, 0), "unit": 7, "function": 4, "register": 14, "counts_per_db": 100}
    good(Rig(device=device, baud=4800, parity="even", unit=7, function=4, register=14, db_per_count=0.01).minute())


def modbus_turns_the_line_round_and_ignores_its_echo():
    good(Rig(device={"de_pin": 7, "echo": True}, de=7).minute(), within_db=0.3)


def modbus_waits_for_a_slow_transmitter():
    good(Rig(device={"delay_ms": 380}).minute(every_ms=50))


def modbus_names_a_wrong_register():
    missing(Rig(register=5).minute(), "meter-refused")


def modbus_names_a_wrong_baud_rate():
    missing(Rig(baud=4800).minute(), "meter-no-answer")


def modbus_never_uses_a_frame_with_a_bad_checksum():
    rig = Rig(murmur)
    rig.device.garble = 2
    good(rig.minute(), 46.1, 47, coverage=0.97)
    rig.device.garble = 30
    missing(rig.minute(), "meter-garbled")


def modbus_drops_a_minute_with_an_impossible_level():
    missing(Rig(lambda at_ms: 6553.5 if 9000 <= at_ms < 9500 else 50).minute(), "meter-absurd")


def sph0645_sheds_its_dc_offset():
    good(Rig(murmur, {"offset": -250_000}).minute(), 46.1, 47)


def inmp441_takes_its_own_sensitivity():
    good(Rig(sensitivity_dbfs=-28).minute(), 79.0, 82)


def inmp441_calls_constant_samples_flat():
    for offset in (0, -1, 8_388_607):
        rig = Rig(device={"plugged": False, "offset": offset})
        rig.run(3000)
        missing(rig.meter.take(), "meter-flat")
        rig.meter.stop()


def inmp441_keeps_measuring_while_nobody_polls():
    good(Rig().minute(every_ms=20_000))


def inmp441_counts_samples_that_the_driver_dropped():
    rig = Rig()
    rig.device.interrupts_off = True
    time.sleep_ms(7000)
    rig.device.interrupts_off = False
    missing(rig.minute(7000), "meter-gaps")


def inmp441_restarts_after_a_lost_callback():
    rig = Rig(murmur)
    rig.device.lose_callback = True
    good(rig.minute(), 46.1, 47, coverage=0.9)


def inmp441_loses_no_more_than_the_time_it_was_held_up():
    rig = Rig(murmur)
    rig.device.interrupts_off = True
    time.sleep_ms(4500)
    rig.meter.poll()
    rig.device.interrupts_off = False
    good(rig.minute(4500), 46.1, 47, coverage=0.91)


CASE, TYPE, Bench.board = sys.argv[1:]
globals()[CASE]()
