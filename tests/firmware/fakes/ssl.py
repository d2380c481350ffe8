"""What TLS costs and checks on a board, without the cryptography: seconds of blocking, and the RTC's date."""

from world import CONFIG, world

PROTOCOL_TLS_CLIENT, CERT_REQUIRED = 0, 2
HANDSHAKE_MS = 3000


class SSLContext:
    verify_mode = 0

    def __init__(self, protocol):
        self._ca = None

    def load_verify_locations(self, cadata):
        self._ca = cadata

    def wrap_socket(self, connection, server_hostname, do_handshake_on_connect=True):
        if self.verify_mode != CERT_REQUIRED or not self._ca or do_handshake_on_connect:
            world.tell("complaint", "TLS that verifies nothing, or a handshake without a deadline")
        return Secured(connection)


class Secured:
    def __init__(self, connection):
        self._connection = connection
        self._greeted = False
        self._buffers = [bytearray(size) for size in CONFIG["tls_buffers"]]

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def close(self):
        self._buffers = None
        self._connection.close()

    def write(self, data):
        if not self._greeted:
            world.pass_time(HANDSHAKE_MS)
            world.tell("rtc", world.rtc_ms())
            if not CONFIG["start"] - 86_400 <= world.rtc_ms() // 1000 <= CONFIG["end"] + 86_400:
                raise ValueError("The certificate validity starts in the future")
            self._greeted = True
        return self._connection.write(data)
