"""A board's `time`: ticks that wrap at 2^30, and an epoch that depends on the board."""

import utime
from world import EPOCH_S, world

_MASK = (1 << 30) - 1


def ticks_ms():
    if world.dead:
        world.interrupt()
    return (world.ms + world.first_tick) & _MASK


def ticks_diff(later, earlier):
    return ((later - earlier + (1 << 29)) & _MASK) - (1 << 29)


def ticks_add(ticks, ms):
    return (ticks + ms) & _MASK


sleep_ms = world.pass_time


def time_ns():
    return (world.rtc_ms() - EPOCH_S * 1000) * 1_000_000


def gmtime(seconds):
    return utime.gmtime(seconds + EPOCH_S)[:8]
