"""`noisenap flash`: from a board on a USB cable to a registered sensor that has passed its self-test."""

from noisenap.flashing.batch import read_batch
from noisenap.flashing.install import Flashed, Flasher, held_settings
from noisenap.flashing.interpreter import Connection, open_board
from noisenap.flashing.wishes import Wishes, make_wishes

__all__ = ["Connection", "Flashed", "Flasher", "Wishes", "held_settings", "make_wishes", "open_board", "read_batch"]
