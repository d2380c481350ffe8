"""Where a board starts."""

from noisenap_firmware import boards, meters, remote, settings
from noisenap_firmware.cycle import Cycle


def main() -> None:
    """Never returns. An exception is left to the loader, which restarts the board."""
    chosen = settings.load()
    board = boards.detect(chosen)
    board.start_watchdog()
    try:
        cycle = Cycle(board, meters.build(chosen.meter, board.name), chosen)
        remote.attach(cycle)
        cycle.run()
    except KeyboardInterrupt:
        # Someone is at the USB port, and a reset would cut their work short.
        board.stop_watchdog()
        raise
