"""The viper filter, heard through the I2S driver on MicroPython, against the analog curve of IEC 61672-1."""

import operator

import numpy as np
import pytest

from noisenap_firmware.meters import a_weighting
from tests.firmware.meters.interpreter import on_bench

RATE_HZ = 48_000
RMS_AT_94_DB = 297_286
FULL_SCALE = 2**23 - 1

# The standard's weighting at each third octave from 10 Hz to 20 kHz, and its class 1 limits.
THIRDS_HZ = 1000 * 10 ** (np.arange(-20, 14) / 10)
TABLE_DB = [
    *(-70.4, -63.4, -56.7, -50.5, -44.7, -39.4, -34.6, -30.2, -26.2, -22.5, -19.1, -16.1, -13.4, -10.9, -8.6, -6.6),
    *(-4.8, -3.2, -1.9, -0.8, 0.0, 0.6, 1.0, 1.2, 1.3, 1.2, 1.0, 0.5, -0.1, -1.1, -2.5, -4.3, -6.6, -9.3),
]
NARROWEST_CLASS_1_LIMIT_DB = 0.7


def heard_db(folder, recordings):
    paths = [folder / f"{number}.raw" for number in range(len(recordings))]
    for path, samples in zip(paths, recordings):
        assert np.abs(samples).max() <= FULL_SCALE
        (np.round(samples).astype("<i4") << 8).tofile(path)
    return np.array(on_bench("listen.py", *paths).split(), dtype=float)


def curve(hz):
    squared = hz**2
    poles = (squared + 20.598997**2) * np.sqrt((squared + 107.65265**2) * (squared + 737.86223**2))
    return 10**0.1 * 12194.217**2 * squared**2 / (poles * (squared + 12194.217**2))


def weighted_db(second):
    spectrum = np.fft.rfft(second) * curve(np.fft.rfftfreq(RATE_HZ, 1 / RATE_HZ))
    return 94 + 20 * np.log10(np.fft.irfft(spectrum).std() / RMS_AT_94_DB)


def test_every_third_octave_is_within_class_1(tmp_path):
    seconds = np.arange(2 * RATE_HZ) / RATE_HZ
    tones = [RMS_AT_94_DB * 10 * np.sqrt(2) * np.sin(2 * np.pi * hz * seconds) for hz in THIRDS_HZ]
    errors_db = heard_db(tmp_path, tones) - 114 - TABLE_DB
    print(f"worst third octave: {np.abs(errors_db).max():.3f} dB")
    assert np.abs(errors_db).max() < 0.15 < NARROWEST_CLASS_1_LIMIT_DB


@pytest.mark.parametrize("colour", ["white", "pink", "traffic"])
def test_broadband_noise_matches_floating_point_from_35_to_110_db(tmp_path, colour):
    hz = np.fft.rfftfreq(RATE_HZ, 1 / RATE_HZ)
    shape = {"white": 1, "pink": (hz + 20) ** -0.5, "traffic": 1 / (hz + 300)}[colour] * (hz >= 20)
    second = np.fft.irfft(np.fft.rfft(np.random.default_rng(1).normal(size=RATE_HZ)) * shape)
    second /= 10 ** (weighted_db(second) / 20)
    # The loudest peaks clip, as they would in the microphone; the reference hears the same samples.
    seconds = [np.round(second * 10 ** (db / 20)).clip(-FULL_SCALE, FULL_SCALE) for db in range(35, 111, 5)]
    errors_db = heard_db(tmp_path, [np.tile(each, 2) for each in seconds]) - [weighted_db(each) for each in seconds]
    print(f"worst on {colour} noise: {np.abs(errors_db).max():.3f} dB")
    assert np.abs(errors_db).max() < 0.2


class Word(int):
    """An integer whose every result must fit in a board's signed 32-bit word."""

    def __new__(cls, value):
        if not -(2**31) <= value < 2**31:
            raise OverflowError(value)
        return super().__new__(cls, value)


for name in ("add", "sub", "mul", "lshift", "rshift", "and", "xor"):
    operation = getattr(operator, f"__{name}__")
    setattr(Word, f"__{name}__", lambda a, b, operation=operation: Word(operation(int(a), int(b))))
    setattr(Word, f"__r{name}__", lambda a, b, operation=operation: Word(operation(int(b), int(a))))


def weigh_in_words(samples, block_samples=a_weighting.BLOCK_SAMPLES):
    state = [Word(value) for value in a_weighting.new_state()]
    for block in np.reshape(samples, (-1, block_samples)):
        a_weighting.weigh([Word(int(sample) << 8) for sample in block], len(block), state)
        assert min(state) >= 0, "a negative word loads differently on a 64-bit host"


def worst_inputs():
    """Full-scale samples that follow the sign of each stage's reversed impulse response drive it to its very limit."""
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(2**14))
    response = 1
    for k in (11 / 4096, 11 / 4096, 29 / 2048, 47 / 512):
        passed = response * (1 - delay) / (1 - (1 - k) * delay)
        yield from (passed, response - passed)
        response = passed
    yield response * (1 + 3 / 8 * delay) / (1 - 5 / 16 * delay)


def test_no_input_overflows_32_bits():
    for response in worst_inputs():
        weigh_in_words(FULL_SCALE * np.sign(np.fft.irfft(response)[:2000][::-1]))
    for half_period in (1, 5, 10, 24, 500):
        weigh_in_words(np.where(np.arange(1000) // half_period % 2, FULL_SCALE, -FULL_SCALE - 1))
    assert a_weighting.BLOCK_SAMPLES * 2047**2 < 2**31


def test_the_overflow_check_can_fail():
    with pytest.raises(OverflowError):
        weigh_in_words(np.where(np.arange(4000) // 10 % 2, FULL_SCALE, -FULL_SCALE), block_samples=4000)
