"""Streams a trace to disk, so that memory stays flat and a killed attempt leaves a readable prefix."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Sequence

from routekit.files import flush_to_disk
from routekit.trace import codec
from routekit.trace.model import Contact, Ending, Header, Mark, Pose, Tick
from routekit.trace.tick_codec import encode_extras_1_0, encode_tick

_TICKS_PER_FLUSH = 20


class TraceWriter:
    def __init__(self, folder: Path, header: Header) -> None:
        self._path = folder / codec.FILE_NAME
        self._file = gzip.GzipFile(self._path, "wb", compresslevel=1, mtime=0)
        self._pending = [codec.MAGIC, codec.FORMAT]
        self._described: set[int] = set()
        self._ticks = 0
        self._add(codec.HEADER, codec.encode_json(header))
        self._flush()

    def tick(self, tick: Tick, others: Sequence[Pose] = ()) -> None:
        for pose in others:
            if pose.body.id not in self._described:
                self._described.add(pose.body.id)
                self._add(codec.BODY, codec.encode_json(pose.body))
        if extras := encode_extras_1_0(tick):
            self._add(codec.EXTRAS_1_0, extras)
        self._add(codec.TICK, encode_tick(tick, others))
        self._ticks += 1
        if self._ticks % _TICKS_PER_FLUSH == 0:
            self._flush()

    def contact(self, contact: Contact) -> None:
        self._add(codec.CONTACT, codec.encode_json(contact))

    def mark(self, mark: Mark) -> None:
        self._add(codec.MARK, codec.encode_json(mark))

    def close(self, ending: Ending) -> None:
        self._add(codec.ENDING, codec.encode_json(ending))
        self._flush()
        self._file.close()
        flush_to_disk(self._path)  # before the result: a power cut must not leave a score without its trace

    def _add(self, tag: bytes, payload: bytes) -> None:
        self._pending += codec.RECORD.pack(tag, len(payload)), payload

    def _flush(self) -> None:
        self._file.write(b"".join(self._pending))
        self._file.flush()
        self._pending.clear()
