"""Sensor arrays in shared memory: the harness copies each in once, and the agent reads it in place.

Agents keep old frames, so a block is written again only after the agent has let go of every view of it.
"""

from __future__ import annotations

import math
import mmap
import os
import tempfile
import weakref
from collections import defaultdict, deque
from typing import Any, Iterable

import numpy as np
from numpy.typing import NDArray

from routekit.agents.bridge.channel import Message, ProtocolError
from routekit.errors import BrokenAttempt

ADDRESS_SPACE_BYTES = 64 * 2**30  # only the blocks in use take memory
DTYPES = ("uint8", "float32", "float64")


class SharedMemoryPool:
    """The writing end. Its file in /dev/shm has no name, so it disappears with the two processes."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir="/dev/shm")  # noqa: SIM115 (as long-lived as the process)
        self._file.truncate(ADDRESS_SPACE_BYTES)
        self._memory = mmap.mmap(self.descriptor, 0)
        self._free: dict[int, list[int]] = defaultdict(list)  # offsets by block size
        self._lent: dict[int, int] = {}  # block size by offset
        self.used_bytes = 0

    @property
    def descriptor(self) -> int:
        return self._file.fileno()

    def lend(self, array: NDArray[Any]) -> Message:
        """Copy the array into a free block, and return the block's offset, dtype and shape."""
        size = max(mmap.PAGESIZE, 1 << array.nbytes.bit_length())
        offset = self._free[size].pop() if self._free[size] else self._grow(size)
        self._lent[offset] = size
        np.ndarray(array.shape, array.dtype, self._memory, offset)[...] = array
        return {"offset": offset, "dtype": array.dtype.name, "shape": array.shape}

    def take_back(self, offsets: Iterable[Any]) -> None:
        for offset in offsets:
            if not isinstance(offset, int) or offset not in self._lent:
                raise ProtocolError("the release of a block of shared memory that was not in use")
            self._free[self._lent.pop(offset)].append(offset)

    def _grow(self, size: int) -> int:
        """Allocate a new block and return its offset. Without that, a full /dev/shm would cause SIGBUS on writing."""
        offset = self.used_bytes
        full = BrokenAttempt(f"shared memory ran out, as the agent holds {offset >> 20:,} MiB of sensor data")
        if offset + size > ADDRESS_SPACE_BYTES:
            raise full
        try:
            os.posix_fallocate(self.descriptor, offset, size)
        except OSError as error:
            raise full from error
        self.used_bytes += size
        return offset


class SharedMemoryReader:
    """The reading end."""

    def __init__(self, descriptor: int) -> None:
        self._memory = mmap.mmap(descriptor, 0)
        self._released: deque[int] = deque()  # any of the agent's threads may append

    def borrow(self, block: Message) -> NDArray[Any]:
        """A writable array on the block. The block is released when the array and all its views are gone."""
        if block["dtype"] not in DTYPES:
            raise ProtocolError("an array that does not hold plain numbers")
        flat = np.frombuffer(self._memory, block["dtype"], math.prod(block["shape"]), block["offset"])
        weakref.finalize(flat, self._released.append, block["offset"])
        return flat.reshape(block["shape"])

    def released(self) -> list[int]:
        """The offsets of the blocks that have been released since the last call."""
        return [self._released.popleft() for _ in range(len(self._released))]
