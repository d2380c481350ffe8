"""Where a board starts."""

import gc

from noisenap_firmware.inlining import const

_LOADING_GC_BYTES = const(2048)


def main() -> None:
    """Never returns. An exception is left to the loader, which restarts the board."""
    # Collecting often while the program loads packs it at one end of the heap, and leaves the rest in one piece.
    gc.threshold(_LOADING_GC_BYTES)
    from noisenap_firmware import boards, meters, remote, settings
    from noisenap_firmware.cycle import Cycle

    chosen = settings.load()
    board = boards.detect(chosen)
    board.start_watchdog()
    try:
        cycle = Cycle(board, meters.build(chosen.meter, board.name), chosen)
        remote.attach(cycle)
        # Collecting only when the heap is full scatters what lives on, until TLS finds no 16 KB in one piece.
        gc.threshold(gc.mem_free() // 4)
        cycle.run()
    except KeyboardInterrupt:
        # Someone is at the USB port, and a reset would cut their work short.
        board.stop_watchdog()
        raise
