"""The other end of the firmware's connections, in this process: a broker, a server, DNS and NTP that can misbehave."""

import json
import struct
from collections import Counter

from noisenap import protocol

HOST = "noise.test"
SETTINGS = {
    "id": "lamp-7",
    "password": "secret",
    "host": HOST,
    "port": 8883,
    "ntp_host": "time.test",
    "wifi": {"ssid": "campus", "password": "open sesame", "country": "ES"},
}


def packet(kind, body):
    length, header = len(body), [kind]
    while length > 127:
        header.append(length % 128 + 128)
        length //= 128
    return bytes([*header, length]) + body


def publication(topic, payload):
    return packet(0x30, struct.pack(">H", len(topic)) + topic.encode() + payload)


def ntp_answer(question, unix_ms):
    stamp = struct.pack(">II", (unix_ms // 1000 + 2_208_988_800) % 2**32, unix_ms % 1000 * 2**32 // 1000)
    return b"\x24\x02" + bytes(22) + question[40:48] + stamp * 2


def dns_answer(question):
    alias = b"\xc0\x0c\x00\x05\x00\x01\x00\x00\x00\x3c\x00\x04\x01a\xc0\x0c"
    address = b"\x01a\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x3c\x00\x04\x7f\x00\x00\x01"
    return question[:2] + b"\x81\x80\x00\x01\x00\x02" + bytes(4) + question[12:] + alias + address


class Peer:
    """It reads messages with the real server's parsers. Tests set its attributes, or override its methods."""

    def __init__(self):
        self.now = 0
        self.wifi = self.ntp = self.broker = self.server = True
        self.ntp_error_s = self.server_error_s = 0
        self.schedule = None
        self.resend = None
        self.largest_packet = 2**20
        self.levels = {}
        self.times_sent = Counter()
        self.batches = []
        self.statuses = []
        self.connections = []
        self.outbox = []

    def open(self):
        self._heard = b""
        self.connections.append(self.now)

    def hear(self, data):
        """What it sends back, or None if it hangs up."""
        self._heard += data
        answer = b""
        while len(self._heard) >= 2:
            length, at = 0, 1
            while True:
                length += self._heard[at] % 128 * 128 ** (at - 1)
                at += 1
                if self._heard[at - 1] < 128:
                    break
            if length > self.largest_packet:
                return None
            if len(self._heard) < at + length:
                break
            kind, body, self._heard = self._heard[0], self._heard[at : at + length], self._heard[at + length :]
            answer += self._answer(kind, body)
        return answer

    def loses_receipt(self):
        return False

    def _answer(self, kind, body):
        if kind == 0x10:
            return b"\x20\x02\x00\x00"
        if kind == 0x82:
            return packet(0x90, body[:2] + bytes(4)) + self._schedule_message()
        if kind != 0x30 or not self.server:
            return b""
        end = 2 + int.from_bytes(body[:2])
        before, receipt = (self._levels if body[2:end].endswith(b"/levels") else self._status)(body[end:])
        receipt = {"stored": 0, "rejected": 0, "retry": [], "now": self.now + self.server_error_s, **receipt}
        return before + (b"" if self.loses_receipt() else self._message("receipt", json.dumps(receipt).encode()))

    def _levels(self, payload):
        message = protocol.parse_levels(payload)
        self.batches.append(sum(len(run["leq"]) for run in message["runs"]))
        latest, retry = (self.now + self.server_error_s + 600) // 60 * 60, []
        for run in message["runs"]:
            end = run["start"] + 60 * len(run["leq"])
            if end - 60 > latest:
                retry.append([max(run["start"], latest + 60), end])
            for minute, *level in zip(range(run["start"], min(end, latest + 60), 60), run["leq"], run["lmax"]):
                assert self.levels.setdefault(minute, level) == level, f"two different readings for {minute}"
                self.times_sent[minute] += 1
        return b"", {"batch": message["batch"], "retry": retry}

    def _status(self, payload):
        protocol.parse_status(payload)
        status = json.loads(payload)
        self.statuses.append({**status, "heard": self.now})
        receipt = {"batch": status["batch"]}
        if self.resend and status["resent"] != self.resend["token"]:
            receipt["resend"] = self.resend
        before = b"".join(self._message(*message) for message in self.outbox)
        self.outbox = []
        if self.schedule and status["schedule"] != protocol.digest(self.schedule):
            before += self._schedule_message()
        return before, receipt

    def _schedule_message(self):
        return b"" if self.schedule is None else self._message("schedule", self.schedule)

    def _message(self, kind, payload):
        return publication(protocol.topic(SETTINGS["id"], kind), payload)
