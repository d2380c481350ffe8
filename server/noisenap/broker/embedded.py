"""The embedded broker for pilots: amqtt, closed where the stock one is open.

Stock amqtt 0.12.1 drops a session before it authenticates the newcomer, lets wills past the ACL, keeps revoked
clients, reads packets of any size, queues without bound, makes a sensor that reconnects wait for its dead connection,
and sends each newcomer the retained messages of everyone's subscriptions.
Plug-ins cannot change these, so this overrides private methods, and the version is pinned.
"""

import asyncio
import io
import ssl
from functools import partial
from typing import Any

from amqtt.adapters import ReaderAdapter, StreamReaderAdapter, StreamWriterAdapter, WriterAdapter
from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.errors import MQTTError
from amqtt.mqtt.connack import NOT_AUTHORIZED, ConnackPacket
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import Session
from sqlalchemy.exc import DBAPIError

from noisenap.broker import accounts, passwords
from noisenap.broker.tls import ServerCertificate, load_pem, tls_address
from noisenap.protocol import MAX_PAYLOAD_BYTES, SENSOR_TOPICS, SERVER_TOPICS, topic
from noisenap.store import Site

_CONNECT_DEADLINE_S = 20
# Above the protocol's limit, so that ingest can record a merely oversized message with its reason.
_MAX_PACKET_BYTES = 8 * MAX_PAYLOAD_BYTES
_MAX_CONNECT_BYTES = 4096
_MAX_UNREAD_MESSAGES = 16
_MAX_BYTES_FOR_INGEST = 32 * 2**20


def run(site: Site) -> None:
    """Serve MQTT until the process ends: plain on loopback and, given a public host, with TLS to everyone."""
    asyncio.run(_serve(site))


async def _serve(site: Site) -> None:
    broker = ClosedBroker(site)
    await broker.start()
    certificate, context = ServerCertificate(site), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    loaded = listener = None
    while True:
        pem = await asyncio.to_thread(certificate.current)
        if pem and pem != loaded:
            load_pem(context, pem)
            loaded = pem
            listener = listener or await asyncio.start_server(
                partial(broker.stream_connected, listener_name="default"),
                *tls_address(site.settings),
                ssl=context,
                ssl_handshake_timeout=_CONNECT_DEADLINE_S,
            )
        await asyncio.sleep(1)


class _BoundedReader(StreamReaderAdapter):
    """Takes in one whole packet at a time, if its header gives a tolerable size and the last ones are dealt with."""

    session: Session | None = None
    _header = b""
    _packet = io.BytesIO()

    async def read(self, n: int = -1) -> bytes:
        data = self._packet.read(n)
        if n and not data:
            self._packet = io.BytesIO(await self._next_packet())
            data = self._packet.read(n)
        if len(data) != n:
            raise ConnectionError("a field runs past the end of its packet")
        return data

    async def _next_packet(self) -> bytes:
        while self.session and self.session.delivered_message_queue.qsize() > _MAX_UNREAD_MESSAGES:
            await asyncio.sleep(0)
        # The header is kept between calls, because amqtt cancels a read at each keep-alive interval and tries again.
        while len(self._header) < 2 or (self._header[-1] & 128 and len(self._header) < 5):
            self._header += await self._reader.readexactly(1)
        size = sum((byte & 127) << 7 * place for place, byte in enumerate(self._header[1:]))
        if size > (_MAX_PACKET_BYTES if self.session else _MAX_CONNECT_BYTES):
            raise ConnectionError(f"a packet of {size} bytes")
        packet = self._header + await self._reader.readexactly(size)
        self._header = b""
        return packet


class _HastyWriter(StreamWriterAdapter):
    """Never waits for its client, which may have lost its power. One that stops reading is cut off."""

    max_unsent_bytes = 2**20

    def write(self, data: bytes) -> None:
        if self._writer.transport.get_write_buffer_size() > self.max_unsent_bytes:
            self._writer.transport.abort()
        if not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        pass

    async def close(self) -> None:
        self._writer.close()


class ClosedBroker(Broker):
    """Admits the database's accounts only, each to its own topics."""

    def __init__(self, site: Site) -> None:
        listener = {"type": "tcp", "bind": f"127.0.0.1:{site.settings.mqtt_port}"}
        super().__init__({"listeners": {"default": listener}, "plugins": {}})
        self._site = site

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        bounded = _BoundedReader(reader)
        try:
            await self._client_connected(listener_name, bounded, _HastyWriter(writer))
        except (OSError, EOFError, UnicodeError):
            pass
        finally:
            writer.close()
            if bounded.session:
                await self._drop(bounded.session)

    async def _initialize_client_session(
        self, reader: ReaderAdapter, writer: WriterAdapter, remote_address: str, remote_port: int
    ) -> tuple[BrokerProtocolHandler, Session]:
        async with asyncio.timeout(_CONNECT_DEADLINE_S):
            handler, session = await BrokerProtocolHandler.init_from_connect(reader, writer, self.plugins_manager)
        name = session.username or ""
        hashed = self._password_hash(name)
        if not hashed or not passwords.matches(session.password or "", hashed):
            await ConnackPacket.build(0, NOT_AUTHORIZED).to_stream(writer)
            raise MQTTError(f"refused {name!r} from {remote_address}")
        # The hash takes the password's place, to show later whether the account has changed.
        session.client_id, session.password = name, hashed
        session.clean_session, session.will_flag, session.parent = True, False, 0
        while previous := self._sessions.get(name):
            await self._drop(previous[0])
        assert isinstance(reader, _BoundedReader) and isinstance(writer, _HastyWriter)
        reader.session = session
        if name.startswith(accounts.WORKER_PREFIX):
            writer.max_unsent_bytes = _MAX_BYTES_FOR_INGEST
        return handler, session

    async def _authenticate(self, session: Session, _: Any) -> bool:
        return True  # only sessions that passed above get here

    async def _client_message_loop(self, client_session: Session, handler: BrokerProtocolHandler) -> None:
        await super()._client_message_loop(client_session, handler)
        # Stock amqtt forgets messages that it acknowledged just before the client left.
        while not client_session.delivered_message_queue.empty():
            message = asyncio.get_running_loop().create_future()
            message.set_result(client_session.delivered_message_queue.get_nowait())
            await self._handle_message_delivery(client_session, handler, message)

    async def _topic_filtering(self, session: Session, topic: str, action: Action) -> bool:
        name = session.client_id or ""
        if name.startswith(accounts.WORKER_PREFIX):
            return True
        return _is_own(name, topic, action) and self._password_hash(name) == session.password

    async def _broadcast_message(
        self, session: Session | None, topic: str | None, data: bytes | bytearray | None, force_qos: int | None = None
    ) -> None:
        """At once and at QoS 0, in place of the stock queue. Only the filters that can be subscribed to are tried."""
        assert topic
        for topic_filter in _filters_matching(topic):
            for target, _ in list(self._subscriptions.get(topic_filter, ())):
                handler = self._get_handler(target)
                if handler and await self._topic_filtering(target, topic, Action.RECEIVE):
                    await handler.mqtt_publish(topic, data or b"", 0, retain=False)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        if any(subscriber is session for subscriber, _ in self._subscriptions.get(subscription[0], ())):
            retained = self._retained_messages.get(topic(session.client_id or "", "schedule"))
            handler = self._get_handler(session)
            if retained and handler and self._matches(retained.topic, subscription[0]):
                await handler.mqtt_publish(retained.topic, retained.data, 0, retain=True)

    async def _session_monitor(self) -> None:
        """Sessions are dropped as they close; the stock sweep could drop one that has just reconnected."""

    async def _drop(self, session: Session) -> None:
        current, handler = self._sessions.get(session.client_id or "", (None, None))
        if current is session and handler:
            del self._sessions[session.client_id or ""]
            await self._del_all_subscriptions(session)
            await self._stop_handler(handler)

    def _password_hash(self, name: str) -> str | None:
        if not name.isprintable():
            return None
        try:
            with self._site.database.read() as db:
                return accounts.password_hash(db, name)
        except DBAPIError:
            return None


def _is_own(sensor_id: str, name: str, action: Action) -> bool:
    kinds = {Action.PUBLISH: SENSOR_TOPICS, Action.SUBSCRIBE: (*SERVER_TOPICS, "+", "#")}.get(action, SERVER_TOPICS)
    return any(name == topic(sensor_id, kind) for kind in kinds)


def _filters_matching(name: str) -> tuple[str, ...]:
    *_, sensor_id, kind = name.split("/")
    return name, topic(sensor_id, "+"), topic(sensor_id, "#"), topic("+", kind)
