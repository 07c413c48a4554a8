"""The watcher process, which writes the journal of the agent's inputs.

It is the agent's parent, because many hosts let a process read only its descendants' memory.
"""

from __future__ import annotations

import contextlib
import json
import os
import resource
import select
import signal
import socket
import time
import traceback
from typing import Any, Callable, NoReturn

from routekit.agents.descriptors import receive_descriptor, send_descriptor
from routekit.agents.inputs import system_calls
from routekit.agents.inputs.journal import Journal

_LOOK_S = 1.0
_PR_SET_CHILD_SUBREAPER = 36


def ask(connection: socket.socket, call: str, *arguments: Any) -> Any:
    """Call a method of the watcher's journal, and return its result.

    Each request has its own socket, so forks can ask.
    """
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            send_descriptor(connection, theirs.fileno())
        ours.sendall(json.dumps([call, arguments]).encode() + b"\n")
        with ours.makefile("rb") as reply:
            return json.loads(reply.readline())


def watch(child: int, connection: socket.socket, open_journal: Callable[[], Journal]) -> NoReturn:
    """Serve the child until it ends, then exit with the same status or signal."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal's Ctrl-C is for the child's debugger
    try:
        status = _serve(child, connection, open_journal())
    except BaseException:  # a full disk, say: the attempt is broken, and the agent must not be blamed
        traceback.print_exc()
        os.kill(child, signal.SIGKILL)
        os._exit(1)
    if os.WIFSIGNALED(status):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def _serve(child: int, connection: socket.socket, journal: Journal) -> int:
    system_calls.prctl(_PR_SET_CHILD_SUBREAPER, 1)  # a daemon of the agent's stays a descendant
    woken, wake = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    connection.send(b"y" if system_calls.may_inspect(child) else b"n")
    listener = receive_descriptor(connection)
    journal.begin(sees_native_code=listener is not None)
    poll = select.poll()
    for descriptor in (woken, connection.fileno(), *([] if listener is None else [listener])):
        poll.register(descriptor, select.POLLIN)
    # Requests are read in parts. Waiting for the rest of one could deadlock: its sender may need the GIL, held by
    # a thread whose system call is waiting for us.
    requests: dict[int, bytes] = {}
    looked = time.monotonic()
    while True:
        for descriptor, event in poll.poll(_LOOK_S * 1000):
            if descriptor == woken:
                os.read(woken, 4096)
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if ended[0] == child:
                        journal.check_open_files()
                        return ended[1]
            elif descriptor in requests:
                requests[descriptor] += (more := os.read(descriptor, 1 << 20))
                if not more or more.endswith(b"\n"):
                    poll.unregister(descriptor)
                    _answer(descriptor, requests.pop(descriptor), journal)
            elif event & select.POLLHUP:
                poll.unregister(descriptor)
            elif descriptor == listener:
                system_calls.answer_call(descriptor, journal.opened)
            elif (request := receive_descriptor(connection)) is not None:
                requests[request] = b""
                poll.register(request, select.POLLIN)
        if time.monotonic() - looked > _LOOK_S:
            journal.check_open_files()
            looked = time.monotonic()


def _answer(descriptor: int, request: bytes, journal: Journal) -> None:
    with socket.socket(fileno=descriptor) as asker, contextlib.suppress(ConnectionError):
        if request.endswith(b"\n"):  # else its process was killed
            call, arguments = json.loads(request)
            asker.sendall(json.dumps(getattr(journal, call)(*arguments)).encode() + b"\n")
