"""The steps of reaching the server, which a check-in and the self-test share."""

import errno
import json
from binascii import hexlify
from hashlib import sha256
from os import urandom

from noisenap_firmware.fields import pairs, parse, typed, whole
from noisenap_firmware.inlining import const
from noisenap_firmware.uplink.deadline import LONGEST_SLICE_MS, Deadline, LinkError
from noisenap_firmware.uplink.mqtt import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from noisenap_firmware.clock import Clock
    from noisenap_firmware.seams import Board
    from noisenap_firmware.settings import Settings

_JOIN_MS = const(20_000)
_NTP_MS = const(4_000)
_NTP_TRIES = const(4)
CONNECT_MS = 20_000
RECEIPT_MS = 20_000
SERVER_TOPICS = ("receipt", "schedule", "settings", "update")


class Receipt:
    """Raises ValueError if the payload is broken, so that it releases nothing."""

    def __init__(self, payload: bytes) -> None:
        values = parse(payload)
        self.batch: str = typed(values.get("batch"), str, "batch")
        self.now = whole(values.get("now"), "now")
        self.retry = pairs(values.get("retry"), "retry")
        self.resend: "tuple[str, int] | None" = None
        if values.get("resend") is not None:
            order = typed(values["resend"], dict, "resend")
            token = typed(order.get("token"), str, "token")
            if len(token) > 64 or not all(" " <= letter <= "~" for letter in token):
                raise ValueError("token must be at most 64 plain characters")
            self.resend = token, whole(order.get("from"), "from")
        self.round_trip_ms = 0


class Link:
    """Steps raise LinkError or MemoryError. `deliver` is given the kind and payload of each message but receipts."""

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        clock: "Clock",
        meanwhile: "Callable[[], int]" = lambda: LONGEST_SLICE_MS,
        deliver: "Callable[[str, bytes | None], None]" = lambda kind, payload: None,
    ) -> None:
        self._board = board
        self._settings = settings
        self._clock = clock
        self._meanwhile = meanwhile
        self._deliver = deliver
        self._prefix = f"noisenap/v1/{settings.id}/"
        self._client: "Client | None" = None

    def join(self) -> None:
        try:
            self._board.network.join(self._deadline("wifi", _JOIN_MS))
        except OSError as error:
            raise LinkError("wifi", str(error))

    def set_clock(self) -> bool:
        """Whether NTP gave the time."""
        host, silences = self._settings.ntp_host, 0
        for _ in range(_NTP_TRIES):
            if not host or silences == 2:
                break
            try:
                answer = self._board.network.ask_time(host, self._settings.ntp_port, self._deadline("clock", _NTP_MS))
            except (LinkError, OSError):
                silences += 1
                continue
            if self._clock.hear(answer[0], answer[1], True) and self._clock.sure():
                return True
        return False

    def connect(self) -> None:
        settings, deadline = self._settings, self._deadline("broker", CONNECT_MS)
        self._board.set_rtc(self._clock.best_guess_s())
        try:
            self._client = Client(self._board.network.connect(settings.host, settings.port, settings.ca, deadline))
            topics = [self._prefix + kind for kind in SERVER_TOPICS]
            self._client.connect(settings.id, settings.password, topics, deadline)
        except OSError as error:
            # An ESP32's sockets and TLS use a heap of their own, and say in these ways that it is full.
            if error.errno in (errno.ENOMEM, errno.ENOBUFS) or "ALLOC_FAILED" in str(error):
                raise MemoryError("no room for a TLS connection")
            raise LinkError("broker", str(error))

    def send_levels(self, pieces: "Callable[[], Iterator[bytes]]") -> Receipt:
        """Send runs of JSON. They are named by their content, so a late receipt cannot release other readings."""
        name, length = self._name_and_length(pieces())
        opening, closing = f'{{"batch":"{name}","runs":['.encode(), b"]}"
        parts = (part for group in ([opening], pieces(), [closing]) for part in group)
        return self._ask("levels", name, parts, len(opening) + length + len(closing))

    def send_status(self, status: dict) -> Receipt:
        name = status["batch"] = "s-" + hexlify(urandom(4)).decode()
        payload = json.dumps(status).encode()
        return self._ask("status", name, [payload], len(payload))

    def close(self) -> None:
        client, self._client = self._client, None
        try:
            if client:
                client.close()
        finally:
            self._board.network.leave()

    def _name_and_length(self, pieces: "Iterator[bytes]") -> "tuple[str, int]":
        digest, length = sha256(), 0
        for piece in pieces:
            digest.update(piece)
            length += len(piece)
            self._meanwhile()
        return hexlify(digest.digest()[:8]).decode(), length

    def _ask(self, kind: str, name: str, parts: "Iterable[bytes]", length: int) -> Receipt:
        if not self._client:
            raise LinkError("broker", "not connected")
        deadline, asked_ms = self._deadline("receipt", RECEIPT_MS), self._board.uptime_ms()
        try:
            self._client.publish(self._prefix + kind, parts, length, deadline)
            while True:
                receipt = self._dispatch(*self._client.receive(deadline))
                if receipt and receipt.batch == name:
                    receipt.round_trip_ms = self._board.uptime_ms() - asked_ms
                    return receipt
        except OSError as error:
            raise LinkError("broker", str(error))

    def _dispatch(self, topic: bytes, payload: "bytes | None") -> "Receipt | None":
        for kind in SERVER_TOPICS:
            if topic != (self._prefix + kind).encode():
                continue
            if kind != "receipt":
                self._deliver(kind, payload)
            elif payload:
                try:
                    return Receipt(payload)
                except ValueError:
                    pass
        return None

    def _deadline(self, stage: str, ms: int) -> Deadline:
        return Deadline(self._board, self._meanwhile, stage, ms)
