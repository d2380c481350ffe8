"""Seeded mutations of everything that a sensor parses. It runs on MicroPython, whose JSON and integers are its own."""

import json
import random
import sys

from noisenap_firmware.journal import records
from noisenap_firmware.schedule import Schedule
from noisenap_firmware.storage import seal, unseal
from noisenap_firmware.uplink import datagrams
from noisenap_firmware.uplink.deadline import LinkError
from noisenap_firmware.uplink.link import Receipt
from noisenap_firmware.uplink.mqtt import Client

ODD = (b"null", b"-1", b"1e999", b"9" * 30, b"[]", b"{}", b'""', b"true", b"0.5", b"\xff", b"\xa1", b"[" * 300, b"\x7f")
random.seed(7)


def mutate(data):
    for _ in range(random.randint(1, 3)):
        at, way = random.randrange(len(data) + 1), random.randrange(4)
        new = (bytes([random.getrandbits(8)]), b"", random.choice(ODD), random.choice(ODD))[way]
        end = at + (1, random.randint(1, 40), 0, 0)[way]
        if way == 3:  # Replace a whole value, so that JSON stays JSON.
            at = data.find(b": ", at) + 2
            end = max(data.find(b",", at), at)
        data = data[:at] + new + data[end:]
    return data


class Trickle:
    """A stream that gives a few bytes at a time and then ends, and a deadline that never passes."""

    def __init__(self, data):
        self.data = data

    def receive(self, most):
        count = min(most, random.randint(1, 30))
        piece, self.data = self.data[:count], self.data[count:]
        return piece

    def send(self, data):
        return len(data)

    def slice_ms(self):
        return 1


def mqtt():
    sound = b"\x20\x02\0\0\x90\x03\0\x01\0" + b"\x30\x08\0\x01ahello" + b"\x32\x8d\x01\0\x01b\0\x09" + bytes(136)
    cut = random.randrange(len(sound) + 1)
    for data in (sound[:cut], mutate(sound)):
        stream, heard = Trickle(data), []
        client = Client(stream)
        try:
            client.connect("id", "password", ["a"], stream)
            while True:
                heard.append(client.receive(stream))
        except LinkError:
            pass
        if len(data) == cut and sound.startswith(data):
            assert heard == [(b"a", b"hello"), (b"b", bytes(136))][: (cut >= 19) + (cut == len(sound))]
    return bool(heard)


def schedule():
    try:
        plan = Schedule(mutate(EXAMPLES["schedule"]))
    except ValueError:
        return False
    now = random.randrange(1 << 29) * 4
    assert plan.span(now)[1] > now
    assert now <= plan.start_after(None, now) <= now + 3 * 86_400
    assert unseal(seal({"text": plan.text})) == {"text": plan.text}
    return True


def receipt():
    data = EXAMPLES["receipt"].replace(b"[]", b'[[60, 120]], "resend": {"token": "a81f", "from": 60, "to": 0}')
    try:
        answer = Receipt(mutate(data))
    except ValueError:
        return False
    assert all(type(number) is int for number in [answer.now] + [end for pair in answer.retry for end in pair])
    return True


def flash():
    runs = [(7 * at, 29_453_760 + at, b"4d252" * random.randint(1, 7)) for at in range(4)]
    buffer, length = bytearray(200), 0
    for run in runs:
        length = records.encode(buffer, length, *run)
    data = mutate(bytes(buffer[:length]))
    found = list(records.decode(bytearray(data), len(data)))
    assert all(run in runs for run in found)
    assert unseal(mutate(seal({"sent": 12345}))) in ({}, {"sent": 12345})
    return len(found) >= 3


def datagram():
    question = datagrams.address_question("noise.test", b"id")
    answer = b"id\x81\x80\0\x01\0\x01\0\0\0\0" + question[12:] + b"\xc0\x0c\0\x01\0\x01\0\0\0\x3c\0\x04\x7f\0\0\x01"
    datagrams.time_answer(mutate(b"\x24\x02" + bytes(22) + b"12345678" + b"\xed" * 16), b"12345678")
    return datagrams.address_answer(mutate(answer), b"id") == "127.0.0.1"


EXAMPLES = {}
for name in ("schedule", "receipt"):
    with open(f"tests/messages/{name}.json", "rb") as file:
        EXAMPLES[name] = file.read()
print(json.dumps(sum(globals()[sys.argv[1]]() for _ in range(int(sys.argv[2])))))
