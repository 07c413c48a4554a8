"""File locks that are released when their owner dies, work on NFS, and can be tested without being taken."""

import fcntl
import struct
from pathlib import Path
from typing import BinaryIO

LOCK = ".lock"  # in a study's folder, held by its one writer

# Open-file-description locks: unlike lockf they tell threads apart, and unlike flock they can be queried.
_WHOLE_FILE = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)


def take_lock(path: Path) -> BinaryIO | None:
    """The open file that holds the lock until it is closed, or None if someone else has it."""
    file = path.open("ab")
    try:
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, _WHOLE_FILE)
    except BlockingIOError:
        file.close()
        return None
    return file


def wait_for_lock(path: Path) -> BinaryIO:
    """The open file that holds the lock until it is closed."""
    file = path.open("ab")
    fcntl.fcntl(file, fcntl.F_OFD_SETLKW, _WHOLE_FILE)
    return file


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            answer = fcntl.fcntl(file, fcntl.F_OFD_GETLK, _WHOLE_FILE)
    except FileNotFoundError:
        return False
    return bool(struct.unpack_from("h", answer)[0] != fcntl.F_UNLCK)
