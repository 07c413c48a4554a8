"""Reads a trace. A damaged, truncated or foreign file raises InputError, which names it."""

from __future__ import annotations

import contextlib
import gzip
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from routekit.errors import InputError
from routekit.trace import codec
from routekit.trace.model import Body, Contact, Ending, Header, Mark, Pose, Tick
from routekit.trace.tick_codec import TickDecoder, with_extras_1_0

MAX_RECORD_BYTES = 24 * 2**20  # the header of a 100 km route fits
MAX_BYTES = 256 * 2**20  # unpacked; about six simulated hours in traffic
MAX_RECORDS = 1_000_000

_DAMAGE = (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error, zlib.error)
_REMEDY = "Restore the file, or drive the episode again."


@dataclass
class Trace:
    """One drive. Ticks are numbered from 0, and stay packed until they are asked for."""

    path: Path
    header: Header
    _decoder: TickDecoder = field(repr=False)
    contacts: list[Contact] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    ending: Ending | None = None  # None: the attempt was killed
    _bodies: dict[int, Body] = field(default_factory=dict, repr=False)
    _ticks: list[bytes] = field(default_factory=list, repr=False)
    _extras_1_0: dict[int, bytes] = field(default_factory=dict, repr=False)  # by the number of the tick

    def __len__(self) -> int:
        return len(self._ticks)

    def ticks(self, every: int = 1) -> Iterator[Tick]:
        """All of them, or ticks 0, `every`, 2 x `every` and so on."""
        with _as_input_error(self.path):
            for number in range(0, len(self), every):
                tick, extras = self._decoder.tick(self._ticks[number]), self._extras_1_0.get(number)
                yield with_extras_1_0(tick, extras) if extras else tick

    def others(self, tick: int) -> list[Pose]:
        """The vehicles, walkers and props that were near the ego on that tick."""
        payload = self._ticks[tick]
        with _as_input_error(self.path):
            return self._decoder.others(payload, self._bodies)

    def _take(self, tag: bytes, payload: bytes) -> None:
        if self.ending is not None:
            raise ValueError("it goes on after its end")
        if tag == codec.TICK:
            self._ticks.append(payload)
        elif tag == codec.EXTRAS_1_0:
            self._extras_1_0[len(self._ticks)] = payload
        elif tag == codec.CONTACT:
            self.contacts.append(codec.decode_contact(payload))
        elif tag == codec.MARK:
            mark = codec.decode_mark(payload)
            if mark.scenario not in (None, *range(len(self.header.scenarios))):
                raise ValueError("a mark names a scenario that the route lacks")
            self.marks.append(mark)
        elif tag == codec.BODY:
            body = codec.decode_body(payload)
            self._bodies[body.id] = body
        elif tag == codec.ENDING:
            self.ending = codec.decode_ending(payload)
        elif not tag.islower():
            raise ValueError("it has a record of an unknown kind, perhaps from a later release")


def read_trace(folder: Path, *, partial: bool = False) -> Trace:
    """The trace in an attempt's folder. With `partial`, what a killed attempt left is accepted too."""
    path = folder / codec.FILE_NAME
    with _as_input_error(path), gzip.GzipFile(path) as file:
        _check_format(path, file)
        records = _records(path, file)
        tag, payload = next(records, (b"", b""))
        if tag != codec.HEADER:
            raise ValueError("it has no header")
        trace = Trace(path, *codec.decode_header(payload))
        with contextlib.suppress(EOFError) if partial else contextlib.nullcontext():
            for tag, payload in records:
                trace._take(tag, payload)
            if trace.ending is None:
                raise EOFError
        return trace


def _check_format(path: Path, file: gzip.GzipFile) -> None:
    line = file.readline(len(codec.MAGIC) + 8)
    if not line:
        raise EOFError
    if not line.startswith(codec.MAGIC):
        raise gzip.BadGzipFile
    if line[len(codec.MAGIC) :] not in codec.READABLE_FORMATS:
        raise InputError(f"{path}: a later release wrote this trace. Upgrade carla-orchestrator.")


def _records(path: Path, file: gzip.GzipFile) -> Iterator[tuple[bytes, bytes]]:
    total = 0
    for _ in range(MAX_RECORDS):
        prefix = file.read(codec.RECORD.size)
        if not prefix:
            return
        tag, size = codec.RECORD.unpack(prefix)
        total += size
        if size > MAX_RECORD_BYTES or total > MAX_BYTES:
            break
        payload = file.read(size)
        if len(payload) < size:
            raise EOFError
        yield tag, payload
    raise InputError(
        f"{path}: the trace is damaged or too large (the limits are {MAX_RECORDS:,} records, "
        f"{MAX_RECORD_BYTES >> 20} MiB for one and {MAX_BYTES >> 20} MiB for all). {_REMEDY}"
    )


@contextlib.contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise InputError(f"{path}: the trace is truncated. {_REMEDY}") from None
    except gzip.BadGzipFile:
        raise InputError(f"{path}: this is not a trace, or it is damaged. {_REMEDY}") from None
    except OSError as error:
        raise InputError(f"{path}: the trace cannot be read ({error.strerror}). {_REMEDY}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: the trace is damaged ({error!s:.80}). {_REMEDY}") from None
