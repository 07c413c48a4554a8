"""Caches the hashes of large files in the study, so that each is hashed once by whichever attempt needs it first."""

from __future__ import annotations

import fcntl
import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from routekit.files import file_hash, text_hash

LARGE_BYTES = 1 << 20
SETTLED_S = 2.0  # some file systems keep whole seconds, so a younger file could change and keep its times


class Stamp(NamedTuple):
    """The parts of a file's status that change whenever its content does."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int  # no program can set it back

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Hashes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[tuple[str, Stamp], str] = {}

    def of(self, path: str, stamp: Stamp) -> str:
        if time.time() - stamp.changed_ns / 1e9 < SETTLED_S:
            return file_hash(Path(path))
        if (path, stamp) not in self._known:
            large = stamp.size >= LARGE_BYTES
            self._known[path, stamp] = self._stored(path, stamp) if large else file_hash(Path(path))
        return self._known[path, stamp]

    def _stored(self, path: str, stamp: Stamp) -> str:
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / text_hash(ascii((path, *stamp)))[:32]).open("a+") as entry:
            fcntl.lockf(entry, fcntl.LOCK_EX)  # other slots wait for this hash instead of repeating it
            entry.seek(0)
            if not re.fullmatch("[0-9a-f]{64}", digest := entry.read()):
                digest = file_hash(Path(path))
                entry.truncate(0)
                entry.write(digest)
            return digest
