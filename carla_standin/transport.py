"""Sockets: one thread, loopback only, and never a blocking send."""

import contextlib
import selectors
import socket
from collections import deque
from collections.abc import Callable

from carla_standin.errors import SetupError

HOST = "127.0.0.1"
MOST_UNSENT_BYTES = 256 << 20  # a peer that falls further behind is dropped


class Connection:
    """One accepted socket. A subclass says what its bytes mean."""

    def __init__(self, sock: socket.socket, selector: selectors.BaseSelector) -> None:
        self._socket, self._selector = sock, selector
        self._unsent: deque[memoryview] = deque()
        self._unsent_bytes = 0
        self._events = selectors.EVENT_READ
        self.is_open = True
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        selector.register(sock, self._events, self._on_ready)

    def received(self, data: bytes) -> None:
        raise NotImplementedError

    def send(self, data: bytes) -> None:
        if self._unsent_bytes > MOST_UNSENT_BYTES:
            self.close()
        elif self.is_open:
            self._unsent.append(memoryview(data))
            self._unsent_bytes += len(data)
            self._flush()

    def acknowledge(self) -> None:
        """Confirm receipt now. Linux would wait 40 ms for a reply to carry that."""
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, True)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._unsent.clear()
            self._selector.unregister(self._socket)
            self._socket.close()

    def _on_ready(self, events: int) -> None:
        if events & selectors.EVENT_WRITE and self.is_open:
            self._flush()
        if events & selectors.EVENT_READ and self.is_open:
            try:
                data = self._socket.recv(1 << 16)
            except BlockingIOError:
                return
            except OSError:
                data = b""
            if data:
                self.received(data)
            else:
                self.close()

    def _flush(self) -> None:
        try:
            while self._unsent:
                sent = self._socket.send(self._unsent[0])
                self._unsent_bytes -= sent
                if rest := self._unsent.popleft()[sent:]:
                    self._unsent.appendleft(rest)
        except BlockingIOError:
            pass
        except OSError:
            self.close()
            return
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if self._unsent else 0)
        if events != self._events:
            self._events = events
            self._selector.modify(self._socket, events, self._on_ready)


class Network:
    def __init__(self) -> None:
        self._selector = selectors.DefaultSelector()

    def listen(
        self, port: int, connect: Callable[[socket.socket, selectors.BaseSelector], Connection]
    ) -> None:
        try:
            listener = socket.create_server((HOST, port))
        except (OSError, OverflowError) as error:
            reason = str(error).partition(" (while")[0]
            raise SetupError(f"cannot listen on {HOST}:{port}: {reason}; choose another --port") from None

        def accept(_events: int) -> None:
            with contextlib.suppress(OSError):  # the peer has already gone
                connect(listener.accept()[0], self._selector)

        listener.setblocking(False)
        self._selector.register(listener, selectors.EVENT_READ, accept)

    def poll(self, timeout_s: float | None) -> None:
        for key, events in self._selector.select(timeout_s):
            key.data(events)
