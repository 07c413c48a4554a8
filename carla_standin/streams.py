"""The streaming port: who listens to which stream."""

import selectors
import socket
from collections import deque

from carla_standin import wire
from carla_standin.transport import Connection

MOST_HELD_MESSAGES = 32


class Stream:
    def __init__(self, replays_latest: bool = False) -> None:
        self._subscribers: list[Connection] = []
        self._replays_latest = replays_latest
        self._held: deque[bytes] = deque(maxlen=1 if replays_latest else MOST_HELD_MESSAGES)
        self._expects_subscriber = False
        self._is_connecting = False

    @property
    def is_wanted(self) -> bool:
        return self._expects_subscriber or any(each.is_open for each in self._subscribers)

    def expect_subscriber(self) -> None:
        """A client's `listen` returns before it has connected, and a real sensor is silent until then.

        Here that always costs one frame. Later ones are held, so that the loss does not depend on timing.
        """
        self._is_connecting |= not self.is_wanted
        self._expects_subscriber = True

    def takes_frame(self) -> bool:
        """Whether its sensor measures on this frame. Ask once a frame."""
        was_connecting, self._is_connecting = self._is_connecting, False
        return self.is_wanted and not was_connecting

    def subscribe(self, connection: Connection) -> None:
        self._subscribers = [each for each in self._subscribers if each.is_open] + [connection]
        self._expects_subscriber = False
        for message in self._held:
            connection.send(message)
        if not self._replays_latest:
            self._held.clear()

    def publish(self, message: bytes) -> None:
        for subscriber in self._subscribers:
            subscriber.send(message)
        if self._expects_subscriber or self._replays_latest:
            self._held.append(message)


class StreamConnection(Connection):
    """The client names a stream and then only listens. An unknown one stays silent, or it would reconnect."""

    def __init__(
        self, streams: dict[int, Stream], sock: socket.socket, selector: selectors.BaseSelector
    ) -> None:
        super().__init__(sock, selector)
        self._streams = streams
        self._request = b""

    def received(self, data: bytes) -> None:
        if missing := wire.STREAM_ID.size - len(self._request):
            self._request += data[:missing]
            if len(data) >= missing and (stream := self._streams.get(*wire.STREAM_ID.unpack(self._request))):
                stream.subscribe(self)
