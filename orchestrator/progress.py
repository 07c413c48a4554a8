"""Progress as log records. The command line draws them as a bar; any other handler gets a line now and then."""

import contextlib
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

LINE_EVERY_S = 10.0
UNCHANGED_LINE_EVERY_S = 300.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Progress:
    """The `progress` attribute of this module's records."""

    label: str
    done: int
    total: int
    time_left: str = ""
    ended: bool = False
    under_way: tuple[str, ...] = ()  # a line for each running episode


Report = Callable[[int, int, str, tuple[str, ...]], None]  # done, total, time left, under way


@contextlib.contextmanager
def reporting(label: str, done: int, total: int) -> Iterator[Report]:
    """Yields the function to call with each new state. Only some of them are worth a line of a log."""
    state = printed = Progress(label, done, total)
    last_line = time.monotonic() - LINE_EVERY_S

    def emit(level: int) -> None:
        time_left = state.time_left and f", {state.time_left}"
        log.log(level, "%s: %d of %d%s", label, state.done, state.total, time_left, extra={"progress": state})

    def report(done: int, total: int, time_left: str, under_way: tuple[str, ...]) -> None:
        nonlocal state, printed, last_line
        state, now = Progress(label, done, total, time_left, False, under_way), time.monotonic()
        has_risen = done != printed.done
        due = now - last_line >= (LINE_EVERY_S if has_risen else UNCHANGED_LINE_EVERY_S)
        if due := due or (has_risen and done == total):
            printed, last_line = state, now
        emit(logging.INFO if due else logging.DEBUG)

    emit(logging.DEBUG)
    try:
        yield report
    finally:
        state = replace(state, ended=True)
        emit(logging.DEBUG)


@contextlib.contextmanager
def counting(label: str, total: int) -> Iterator[Callable[[], None]]:
    """For items that take about equally long. Yields the function to call for each one that is done."""
    started, counter = time.monotonic(), itertools.count(1)
    with reporting(label, 0, total) as report:

        def advance() -> None:
            done = next(counter)
            left = timedelta(seconds=round((time.monotonic() - started) / done * (total - done)))
            report(done, total, f"about {left} left" if done < total else "", ())

        yield advance
