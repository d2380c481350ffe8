import pytest

from noisenap_firmware.uplink import datagrams
from tests.firmware.interpreter import run_script
from tests.firmware.peer import dns_answer, ntp_answer
from tests.programs import ROOT

NONCE = b"12345678"
ANSWER = ntp_answer(datagrams.time_question(NONCE), 1_767_225_600_500)


@pytest.mark.parametrize("parser", ["mqtt", "schedule", "receipt", "flash", "datagram"])
def test_mutated_input_is_refused_or_harmless(parser):
    accepted = run_script("fuzz.py", parser, 3000, cwd=ROOT)
    assert 30 < accepted < 2900


@pytest.mark.parametrize("unix_ms", [1_767_225_600_500, 2_240_000_000_250])
def test_ntp_is_read_on_both_sides_of_2036(unix_ms):
    assert datagrams.time_answer(ntp_answer(datagrams.time_question(NONCE), unix_ms), NONCE) == unix_ms


@pytest.mark.parametrize(
    "answer",
    [
        ANSWER[:47],
        ANSWER[:40] + bytes(8),
        b"\xe4" + ANSWER[1:],
        b"\x24\x00" + ANSWER[2:],
        ANSWER.replace(NONCE, bytes(8)),
    ],
    ids=["short", "zero", "unsynchronised", "kiss-of-death", "another-question"],
)
def test_an_unsound_ntp_answer_is_ignored(answer):
    assert datagrams.time_answer(answer, NONCE) is None


def test_a_name_is_resolved_through_an_alias():
    question = datagrams.address_question("noise.test.", b"id")
    assert question == b"id\x01\0\0\x01\0\0\0\0\0\0\x05noise\x04test\0\0\x01\0\x01"
    assert datagrams.address_answer(dns_answer(question), b"id") == "127.0.0.1"
    assert datagrams.address_answer(dns_answer(question), b"no") is None
