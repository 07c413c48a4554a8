"""A job's output, read from a pipe. Only its start and end are kept, and secrets are masked before it is saved."""

import contextlib
import fcntl
import os
import select
import threading
from collections.abc import Callable
from pathlib import Path

from orchestrator.config.secrets import Secrets

END_BYTES = 2**20  # kept at each end
RECENT_BYTES = 2**16
PIPE_BYTES = 2**20
READS_PER_TURN = 32  # more than empties the pipe, yet an endless writer cannot hold the lock


class HeadAndTail:
    """The first and the last `size` bytes of a stream."""

    def __init__(self, size: int = END_BYTES) -> None:
        self._size, self._head, self._tail, self._total = size, bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        room = self._size - len(self._head)
        self._total += len(data)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._size]

    def text(self, secrets: Secrets) -> str:
        left_out = self._total - len(self._head) - len(self._tail)
        if not left_out:
            return secrets.mask((self._head + self._tail).decode(errors="replace"))
        head = secrets.mask(self._head.decode(errors="replace"), cut_at_end=True)
        tail = secrets.mask(self._tail.decode(errors="replace"), cut_at_start=True)
        return f"{head}\n[about {left_out:,} bytes of this log are left out]\n{tail}"


class JobLog:
    def __init__(self, pipe: Path, show: Callable[[bytes], None] | None = None) -> None:
        """`show` is given the output as it comes."""
        self._show = show
        os.mkfifo(pipe)
        pipe.chmod(0o666)
        self._path, self._pipe = pipe, os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
        with contextlib.suppress(OSError):  # a larger pipe only saves waiting
            fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._kept, self._recent = HeadAndTail(), bytearray()
        self._lock, self._closed = threading.Lock(), False
        self._reader = threading.Thread(target=self._follow, daemon=True)
        self._reader.start()

    def recent(self, secrets: Secrets) -> str:
        """The last 64 kB."""
        with self._lock:
            self._read()
            text = self._recent.decode(errors="replace")
            return secrets.mask(text, cut_at_start=len(self._recent) == RECENT_BYTES)

    def start_over(self) -> None:
        """`save` leaves out what has come so far."""
        with self._lock:
            self._read()
            self._kept = HeadAndTail()

    def save(self, target: Path, secrets: Secrets) -> None:
        with self._lock:
            self._read()
            text = self._kept.text(secrets)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")

    def close(self) -> None:
        """Stop collecting. The output so far can still be read."""
        with self._lock:
            if self._closed:
                return
            self._read()
            self._closed = True
            with contextlib.suppress(BlockingIOError):
                os.write(self._pipe, b"\n")  # wakes the reader
        self._reader.join()
        os.close(self._pipe)
        self._path.unlink(missing_ok=True)

    def _follow(self) -> None:
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        while not self._closed:
            poll.poll()
            with self._lock:
                self._read()

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            for _ in range(0 if self._closed else READS_PER_TURN):
                data = os.read(self._pipe, RECENT_BYTES)
                if self._show:
                    self._show(data)
                self._kept.add(data)
                self._recent += data
                del self._recent[:-RECENT_BYTES]
