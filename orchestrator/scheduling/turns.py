"""Limits how many episodes drive on a card at once. Its other workers ready a server meanwhile."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator

from orchestrator.supervision.context import POLL_S


class Turns:
    """A semaphore that serves the longest waiting first, and whose `limit` may change."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._driving = 0
        self._line: deque[object] = deque()
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def turn(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        """`while_waiting` is called again and again until the turn comes, and may raise to leave the line."""
        ticket = object()
        with self._changed:
            self._line.append(ticket)
        try:
            timeout_s = 0.0
            while not self._enter(ticket, timeout_s):
                while_waiting()
                timeout_s = POLL_S
        finally:
            with self._changed:
                if ticket in self._line:
                    self._line.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._driving -= 1
                self._changed.notify_all()

    def _enter(self, ticket: object, timeout_s: float) -> bool:
        with self._changed:
            if self._changed.wait_for(
                lambda: self._driving + self._line.index(ticket) < self.limit, timeout_s
            ):
                self._line.remove(ticket)
                self._driving += 1
                return True
            return False
