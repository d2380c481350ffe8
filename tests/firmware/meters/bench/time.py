"""A clock that moves only when slept on, and wraps at 2^30 as the boards' does, half a minute after it starts."""

PERIOD = 1 << 30
elapsed_ms = 0
every_ms = []


def ticks_ms():
    return (elapsed_ms - 30_000) % PERIOD


def ticks_add(ticks, delta):
    return (ticks + delta) % PERIOD


def ticks_diff(later, earlier):
    return (later - earlier + PERIOD // 2) % PERIOD - PERIOD // 2


def sleep_ms(ms):
    global elapsed_ms
    elapsed_ms += ms
    for follower in every_ms:
        follower()
