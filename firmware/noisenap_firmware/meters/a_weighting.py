"""A-weighting at 48 kHz in integers that never leave 32 bits, since a Cortex-M0+ has no floats and no wide product.

Four first-order high-passes carry the curve's poles at 20.6 (twice), 107.7 and 737.9 Hz. Its double pole at 12.2 kHz
is too near Nyquist for the bilinear transform, so one pole and one zero are fitted to it instead.
"""

import sys
from array import array

if sys.implementation.name == "micropython":
    import micropython  # pyright: ignore[reportAssignmentType]
else:

    class micropython:
        viper = staticmethod(lambda function: function)


ptr32 = array

RATE_HZ = 48_000
# The sums of squares fit in 31 bits for up to this many samples.
BLOCK_SAMPLES = 500
# From a 24-bit sample to the value that is squared: the filter's gain at 1 kHz, and three dropped bits.
GAIN_DB = 4.5235 - 18.0618


def new_state() -> array:
    """Six filter states at rest, then three partial sums."""
    return array("i", [0x20000000] * 6 + [0] * 3)


def energy(words: "array", state: array) -> float:
    """The sum of squares of one block of I2S words, once weighted."""
    weigh(words, len(words), state)
    return state[6] * 4194304.0 + state[7] * 4096.0 + state[8]


@micropython.viper
def weigh(words: ptr32, count: int, state: ptr32):  # noqa: ANN201 (viper has no type for None)
    # A ptr32 load is signed on the boards and unsigned on a 64-bit host. States are stored with a bias, and the
    # sample's sign is rebuilt, so that both compute the same.
    bias = 0x20000000
    low1 = state[0] - bias
    low2 = state[1] - bias
    low3 = state[2] - bias
    low4 = state[3] - bias
    previous = state[4] - bias
    out = state[5] - bias
    highs = 0
    crossed = 0
    lows = 0
    for i in range(count):
        # The low byte of a word can hold junk. Three fractional bits keep rounding far below a microphone's noise.
        x = ((((words[i] >> 8) & 0xFFFFFF) ^ 0x800000) - 0x800000) << 3
        x -= low1
        low1 += (x >> 4) * 11 >> 8
        x -= low2
        low2 += (x >> 4) * 11 >> 8
        x -= low3
        low3 += (x >> 4) * 29 >> 7
        x -= low4
        low4 += (x >> 3) * 47 >> 6
        out = x + (previous * 3 >> 3) + ((out >> 1) * 5 >> 3)
        previous = x
        x = (out + 32) >> 6
        if x < 0:
            x = 0 - x
        # The square needs 46 bits, so it is summed in three parts.
        high = x >> 11
        x &= 2047
        highs += high * high
        crossed += high * x
        lows += x * x
    state[0] = low1 + bias
    state[1] = low2 + bias
    state[2] = low3 + bias
    state[3] = low4 + bias
    state[4] = previous + bias
    state[5] = out + bias
    state[6] = highs
    state[7] = crossed
    state[8] = lows
