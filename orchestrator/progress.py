"""Progress as log records. The command line draws them as a bar; any other handler gets a line now and then."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

LINE_EVERY_S = 10.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    """The `progress` attribute of this module's records."""

    label: str
    done: int
    total: int
    time_left: str = ""
    ended: bool = False


@contextlib.contextmanager
def counting(label: str, already: int, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call, from any thread, for each item that is done."""
    started, done, lock = time.monotonic(), already, threading.Lock()
    last_line = started - LINE_EVERY_S

    def report(level: int, left: str = "", ended: bool = False) -> None:
        extra = {"progress": Progress(label, done, total, left, ended)}
        log.log(level, "%s: %d of %d%s", label, done, total, left and f", {left}", extra=extra)

    def advance() -> None:
        nonlocal done, last_line
        with lock:
            now, done = time.monotonic(), done + 1
            due = now - last_line >= LINE_EVERY_S or done == total
            last_line = now if due else last_line
            left = timedelta(seconds=round((now - started) / (done - already) * (total - done)))
            report(logging.INFO if due else logging.DEBUG, f"about {left} left" if done < total else "")

    report(logging.DEBUG)
    try:
        yield advance
    finally:
        report(logging.DEBUG, ended=True)
