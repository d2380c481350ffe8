"""The charge that a schedule takes from a battery. Modelled from the profiles, not measured."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from noisenap_analysis.energy.profiles import BoardProfile, MeterProfile, built_in_profiles
from noisenap_analysis.record import Record

LEARNING_DAYS = 28
AUDIT_EVERY_DAYS = 15
# The firmware checks in hourly while it has levels to send, so once more after each run, and otherwise this seldom.
ASLEEP_CHECKIN_HOURS = 6


class Power(Record):
    """A sensor's parts and battery. A board or a meter is a built-in profile's name, or a profile of your own."""

    board: str | BoardProfile = "pico-w"
    meter: str | MeterProfile = "pcb-artists"
    meter_switched: bool = Field(default=False, description="The meter's supply is cut while the sensor sleeps")
    battery_mah: float = Field(default=3000, gt=0, le=1e7)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        self.profiles()
        return self

    def profiles(self) -> tuple[BoardProfile, MeterProfile]:
        """The board's and the meter's currents."""
        return (
            built_in_profiles().board(self.board) if isinstance(self.board, str) else self.board,
            built_in_profiles().meter(self.meter) if isinstance(self.meter, str) else self.meter,
        )


class Consumption(Record):
    """A mean day's charge, and what it is spent on."""

    mah_per_day: float
    battery_days: float
    measuring_mah: float
    wake_ups_mah: float
    radio_mah: float
    asleep_mah: float
    audits_mah: float = Field(description="What audit days take beyond an ordinary day")


class Learning(Record):
    """The cost of the always-awake days before a sensor's first plan."""

    days: int
    mah: float
    batteries: float = Field(description="Above 1, the sensor needs mains power or a provisional plan to start with")


class Energy(Record):
    """Before and after a schedule."""

    basis: Literal["modelled"] = "modelled"
    power: Power
    always_on: Consumption
    scheduled: Consumption
    learning: Learning


def energy_use(
    power: Power,
    blocks: Sequence[int] | None,
    block_minutes: int = 30,
    audit_every_days: int = AUDIT_EVERY_DAYS,
    learning_days: int = LEARNING_DAYS,
) -> Energy:
    """`blocks` of None is always awake, and `audit_every_days` of 0 means no audits."""
    awake = np.ones(24 * 60 // block_minutes, dtype=np.bool_)
    full = _day_mah(power, awake)
    if blocks is not None:
        awake = np.isin(np.arange(len(awake)), blocks)
    day = _day_mah(power, awake)
    audits = (sum(full) - sum(day)) / audit_every_days if audit_every_days else 0.0
    learning_mah = sum(full) * learning_days
    return Energy(
        power=power,
        always_on=_consumption(power, full, 0.0),
        scheduled=_consumption(power, day, audits),
        learning=Learning(
            days=learning_days, mah=round(learning_mah), batteries=round(learning_mah / power.battery_mah, 2)
        ),
    )


def _day_mah(power: Power, awake: NDArray[np.bool_]) -> tuple[float, float, float, float]:
    board, meter = power.profiles()
    measuring_ma = board.measuring_ma + meter.measuring_ma
    asleep_ma = board.asleep_ma + (0.0 if power.meter_switched else meter.asleep_ma)
    awake_hours = 24 * float(awake.mean())
    # A run through midnight is one run.
    edges = np.flatnonzero(awake != np.roll(awake, 1))
    run_hours = np.diff(edges, append=edges[:1] + len(awake)) * 24 / len(awake) if len(edges) else np.array([24.0])
    run_awake = awake[edges] if len(edges) else awake[:1]
    wake_ups = len(edges) // 2
    asleep_checkins = sum(math.ceil(hours / ASLEEP_CHECKIN_HOURS) - 1 for hours in run_hours[~run_awake])
    waking_mas = (
        wake_ups * (board.wake_s + meter.warmup_s) * measuring_ma + asleep_checkins * board.wake_s * board.measuring_ma
    )
    radio_mas = (awake_hours + wake_ups + asleep_checkins) * board.checkin_s * board.radio_ma
    return measuring_ma * awake_hours, waking_mas / 3600, radio_mas / 3600, asleep_ma * (24 - awake_hours)


def _consumption(power: Power, day: tuple[float, float, float, float], audits: float) -> Consumption:
    total = sum(day) + audits
    measuring, wake_ups, radio, asleep = (round(part, 2) for part in day)
    return Consumption(
        mah_per_day=round(total, 1),
        battery_days=round(power.battery_mah / total, 1),
        measuring_mah=measuring,
        wake_ups_mah=wake_ups,
        radio_mah=radio,
        asleep_mah=asleep,
        audits_mah=round(audits, 2),
    )
