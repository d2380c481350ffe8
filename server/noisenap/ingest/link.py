"""A worker's connection to the broker."""

import select
import socket
import ssl
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

import paho.mqtt.client as mqtt
import structlog
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from noisenap.ingest.refusals import Incoming
from noisenap.protocol import SENSOR_TOPICS, Outgoing, topic
from noisenap.settings import Settings

log = structlog.get_logger(__name__)

_BATCH_MESSAGES = 1000
_BATCH_BYTES = 2**20


class Link:
    """Reads only when asked, so a slow database holds messages back at the broker and not in this process.

    Everything is QoS 0 in a clean session: receipts, not the broker, make delivery reliable.
    """

    def __init__(self, settings: Settings, name: str, password: str, share_group: str) -> None:
        url = settings.broker_url
        self._address = settings.broker_address
        # The embedded broker has no shared subscriptions.
        share = f"$share/{share_group}/" if settings.mqtt_url and settings.mqtt_shared else ""
        self._filters = [(share + topic("+", kind), 0) for kind in SENSOR_TOPICS]
        self._client = mqtt.Client(CallbackAPIVersion.VERSION2, client_id=name, reconnect_on_failure=False)
        self._client.username_pw_set(unquote(url.username or name), unquote(url.password or password))
        if url.scheme == "mqtts":
            trusted = ssl.create_default_context()
            if settings.tls_ca_file:
                trusted.load_verify_locations(settings.tls_ca_file)
            self._client.tls_set_context(trusted)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_message = self._on_message
        # Tells paho that the caller runs the network loop; otherwise each publish makes its own system calls.
        self._client.on_socket_register_write = lambda *_: None
        self._subscribed, self._refusal = False, ""
        self._received: list[Incoming] = []
        self._received_bytes = 0

    @property
    def listening(self) -> bool:
        """Whether sensors' messages reach this worker."""
        return self._subscribed and self._client.is_connected()

    def receive(self, wait_s: float) -> list[Incoming]:
        """What has arrived, up to one batch. Connects if need be, and raises OSError while it cannot."""
        if self._client.socket() is None:
            self._subscribed, self._refusal = False, ""
            self._client.connect(*self._address, keepalive=10)
            self._socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._flush()
        self._received, self._received_bytes = [], 0
        while len(self._received) < _BATCH_MESSAGES and self._received_bytes < _BATCH_BYTES and self._readable(wait_s):
            wait_s = 0
            if self._client.loop_read() and not self._received:
                raise ConnectionError(self._refusal or "the broker closed the connection")
        self._client.loop_misc()
        return self._received

    def send(self, messages: Iterable[Outgoing]) -> None:
        """Publish in order. Raises OSError if the broker is gone."""
        for sensor_id, kind, payload in messages:
            self._client.publish(topic(sensor_id, kind), payload, retain=kind == "schedule")
        self._flush()

    def _flush(self) -> None:
        while self._client.want_write():
            if not select.select([], [self._socket()], [], 30)[1]:
                raise TimeoutError("the broker takes no more")
            self._client.loop_write()

    def _readable(self, wait_s: float) -> bool:
        connection: Any = self._client.socket()
        if connection is None:
            return False
        decrypted = hasattr(connection, "pending") and connection.pending()
        return bool(decrypted or select.select([connection], [], [], wait_s)[0])

    def _socket(self) -> Any:
        if (connection := self._client.socket()) is None:
            raise ConnectionError("the broker closed the connection")
        return connection

    def _on_connect(self, _client: mqtt.Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            self._refusal = f"the broker refused the server's user and password: {reason}"
        else:
            self._client.subscribe(self._filters)

    def _on_subscribe(self, _client: mqtt.Client, _data: Any, _id: int, reasons: list[ReasonCode], _more: Any) -> None:
        self._subscribed = not any(reason.is_failure for reason in reasons)
        if not self._subscribed:
            log.error("the broker refused the subscription; check its ACL")

    def _on_message(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        _, _, sensor_id, kind = message.topic.split("/")
        # A retained status is an old one, and would hide that the sensor has gone quiet.
        if kind == "levels" or not message.retain:
            self._received.append(Incoming(sensor_id, kind, bytes(message.payload)))
            self._received_bytes += len(message.payload)
