"""Repeats a wake-up that the Traffic Manager has lost, which would hang `world.tick()` for good.

In synchronous mode a tick wakes the Traffic Manager's worker through one condition variable, and waits for it on a
second. Both are signalled without their mutex (`SynchronousTick` and `Run` in TrafficManagerLocal.cpp). So a thread
that is preempted between testing its flag and going to sleep misses the signal, and no time-out applies.

The flag is set by then, and a waiter tests it whenever it wakes. Signalling both variables again therefore ends the
hang, and can neither add a cycle nor skip one. The client has no call for that, but Linux tells where a thread sleeps.
"""

from __future__ import annotations

import ctypes
import functools
import logging
import threading
import time
from pathlib import Path
from typing import Any, Callable

import carla

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 0.05
_CONDITION_BYTES = 48  # pthread_cond_t; the two variables are neighbours in TrafficManagerLocal
_FUTEX_CALL = "202"  # on x86-64, the only Linux that CARLA is built for
_THREADS = Path("/proc/self/task")
_libc = ctypes.CDLL(None)


class TickWatch:
    """Watches the calls that run a cycle of the Traffic Manager. `repeated` counts the hangs that it has ended."""

    def __init__(self) -> None:
        self.repeated = 0
        self._calls: dict[object, int] = {}  # the thread of each call under way
        # Held while signalling, so that the call cannot return and let its Traffic Manager be freed.
        self._lock = threading.Lock()

    def watched(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*arguments: Any, **options: Any) -> Any:
            key = object()
            self._calls[key] = threading.get_native_id()
            try:
                return method(*arguments, **options)
            finally:
                with self._lock:
                    del self._calls[key]

        return call

    def run(self) -> None:
        earlier: dict[object, int] = {}
        while True:
            time.sleep(_LOOK_EVERY_S)
            with self._lock:
                now = self._calls.copy()
                for key in now.keys() & earlier.keys():
                    self._wake_if_hung(now[key])
            earlier = now

    def _wake_if_hung(self, caller: int) -> None:
        """Hung means that the caller sleeps on one variable while another thread sleeps on the one before it."""
        end_word = _sleeps_on(caller)
        if end_word is None:
            return
        begin_word = end_word - _CONDITION_BYTES
        worker_sleeps = any(_sleeps_on(int(thread.name)) == begin_word for thread in _THREADS.iterdir())
        if worker_sleeps and _sleeps_on(caller) == end_word:  # again, as the cycle may just have ended
            for word in (begin_word, end_word):
                _libc.pthread_cond_broadcast(ctypes.c_void_p(word - _word_offset()))
            self.repeated += 1
            _log.warning("the Traffic Manager lost a wake-up; it was repeated, and the drive is unchanged")


@functools.lru_cache(maxsize=None)
def repeat_lost_wake_ups() -> TickWatch:
    """Watch every tick in this process from now on, whoever makes it. Later calls return the same watch."""
    watch = TickWatch()
    carla.World.tick = watch.watched(carla.World.tick)
    carla.World.apply_settings = watch.watched(carla.World.apply_settings)  # which also runs a cycle
    threading.Thread(target=watch.run, name="lost wake-ups", daemon=True).start()
    return watch


def _sleeps_on(thread: int) -> int | None:
    """The 8-byte word on which a thread sleeps with no time-out. None if it does not, or the kernel does not tell."""
    try:
        call, *arguments = (_THREADS / str(thread) / "syscall").read_text().split()
    except OSError:
        return None
    if call != _FUTEX_CALL or int(arguments[3], 16):
        return None
    return int(arguments[0], 16) & ~7  # a variable's waiters use the two halves of the word in turn


@functools.lru_cache(maxsize=None)
def _word_offset() -> int:
    """Where that word lies in a condition variable. Releases of glibc differ, so we wait on one and look."""
    condition, mutex = (ctypes.create_string_buffer(_CONDITION_BYTES) for _ in range(2))

    def wait() -> None:
        _libc.pthread_mutex_lock(mutex)
        _libc.pthread_cond_wait(condition, mutex)

    waiter = threading.Thread(target=wait, daemon=True)
    waiter.start()
    while True:
        offset = (_sleeps_on(waiter.native_id or 0) or 0) - ctypes.addressof(condition)
        if 0 <= offset < _CONDITION_BYTES:
            _libc.pthread_cond_signal(condition)
            return offset
        time.sleep(0.001)
