"""littlefs on a flash chip with a Pico W's geometry, kept outside the heap. Power can fail in the middle of a write."""

import os

import ffi
import uctypes
import vfs

BLOCK_BYTES = 4096
PICO_BLOCKS = 212
_EIO = -5


class Flash:
    """`supply` has `ms`, `dead`, `writes_left` and `die`, as the world does."""

    def __init__(self, supply, blocks=PICO_BLOCKS):
        self._supply = supply
        self._blocks = blocks
        address = ffi.open(None).func("p", "calloc", "ii")(blocks + 1, BLOCK_BYTES)
        self.bytes = memoryview(uctypes.bytearray_at(address, (blocks + 1) * BLOCK_BYTES))
        self._erased = self.bytes[blocks * BLOCK_BYTES :]
        for at in range(BLOCK_BYTES):
            self._erased[at] = 255
        self.erases = 0
        self._mounted = False
        vfs.VfsLfs2.mkfs(self, progsize=256)

    def mount(self):
        if self._mounted:
            vfs.umount("/flash")
        vfs.mount(vfs.VfsLfs2(self, progsize=256), "/flash")
        self._mounted = True
        os.chdir("/flash")

    def readblocks(self, block, buffer, offset):
        at = block * BLOCK_BYTES + offset
        buffer[:] = self.bytes[at : at + len(buffer)]

    def writeblocks(self, block, data, offset):
        return self._change(block * BLOCK_BYTES + offset, data, len(data) // 256)

    def ioctl(self, operation, block):
        if operation == 6:
            self.erases += 1
            return self._change(block * BLOCK_BYTES, self._erased, 45)
        return self._blocks if operation == 4 else BLOCK_BYTES if operation == 5 else 0

    def _change(self, at, data, ms):
        supply = self._supply
        if supply.dead:
            return _EIO
        supply.ms += ms
        if supply.writes_left < 1 << 59:
            supply.writes_left -= 1
            if not supply.writes_left:
                data = data[: len(data) // 2]
                supply.die("power")
        self.bytes[at : at + len(data)] = data
        return _EIO if supply.dead else 0
