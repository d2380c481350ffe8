"""What `noisenap flash` runs last: each step that a sensor needs, as one line of JSON."""

import json

from noisenap_firmware import VERSION, boards, meters, settings
from noisenap_firmware.cycle import Cycle
from noisenap_firmware.uplink.deadline import LinkError
from noisenap_firmware.uplink.link import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.boards.board import Board
    from noisenap_firmware.meters.meter import Meter

_LISTEN_MS = 3000
_BROKER_TRIES = 4
_BROKER_PAUSE_MS = 700


def run() -> None:
    """The steps after a failed network step are left out."""
    chosen = settings.load()
    board = boards.detect(chosen)
    mac = board.mac()
    _tell("mac", "ok" if mac else "warning", mac or "this board has no radio")
    meter = meters.build(chosen.meter, board.name)
    # With the whole program in the heap, TLS has no more room than it will have on the lamp post.
    cycle = Cycle(board, meter, chosen)
    _try_meter(board, meter)
    board.tidy_heap()
    link = Link(board, chosen, cycle.clock)
    step = "wifi"
    try:
        link.join()
        rssi_dbm = board.network.rssi_dbm()
        _tell(step, "ok", "joined" if rssi_dbm is None else "joined at %d dBm" % rssi_dbm)
        step = "clock"
        if link.set_clock():
            _tell(step, "ok", "set from %s" % chosen.ntp_host)
        else:
            _tell(step, "warning", "%s is silent, so the sensor will take the server's time" % chosen.ntp_host)
        step = "broker"
        _connect(board, link)
        _tell(step, "ok", "%s:%d accepted the password" % (chosen.host, chosen.port))
        step = "receipt"
        receipt = link.send_status({"firmware": VERSION, "board": board.name, "meter": chosen.meter["type"]})
        _tell(step, "ok", "came in %d ms" % receipt.round_trip_ms)
    except LinkError as error:
        _tell(step, "failed", error.args[-1])
    except MemoryError as error:
        _tell(step, "failed", "out of memory: %s" % error)
    finally:
        link.close()


def _try_meter(board: "Board", meter: "Meter") -> None:
    meter.start()
    _listen(board, meter, meter.warmup_ms)
    leq_db, _, _, fault = _listen(board, meter, _LISTEN_MS)
    meter.stop()
    _tell("meter", "failed" if fault else "ok", fault or "%.1f dBA" % leq_db)


def _listen(board: "Board", meter: "Meter", ms: int) -> tuple:
    end_ms = board.uptime_ms() + ms
    while board.uptime_ms() < end_ms:
        board.idle(meter.poll_ms)
        meter.poll()
    return meter.take()


def _connect(board: "Board", link: Link) -> None:
    # Mosquitto learns a new password a moment after the API gave it out.
    for _ in range(_BROKER_TRIES - 1):
        began_ms = board.uptime_ms()
        try:
            return link.connect()
        except LinkError:
            if board.uptime_ms() - began_ms > 10_000:
                raise
            link.close()
            board.idle(_BROKER_PAUSE_MS)
            link.join()
    link.connect()


def _tell(step: str, result: str, detail: str) -> None:
    print(json.dumps({"step": step, "result": result, "detail": detail}))
