"""The host's end of terminal_job.py: shows one job's output, and passes on what the user types, in any runtime."""

import codecs
import contextlib
import os
import select
import sys
import termios
import threading
from collections.abc import Iterator
from pathlib import Path

from orchestrator.config.secrets import Secrets

POLL_S = 0.1
KEYS_PER_EVENT = 1024  # a line of at most PIPE_BUF bytes is written whole or not at all


class Terminal:
    """This process's standard input and output. They may also be pipes or files."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets, self._keyboard = secrets, _standard_input()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._mid_line = False
        self.is_tty = self._keyboard is not None and os.isatty(self._keyboard) and sys.stdout.isatty()

    def show(self, output: bytes) -> None:
        if text := self._decoder.decode(output):
            self._mid_line = not text.endswith("\n")
            print(self._secrets.mask(text), end="", flush=True)

    @contextlib.contextmanager
    def typing_into(self, pipe: Path) -> Iterator[None]:
        """Make the pipe that terminal_job.py reads. On a terminal, Ctrl-C is the job's for as long as this lasts."""
        os.mkfifo(pipe)
        pipe.chmod(0o666)
        with contextlib.ExitStack() as stack:
            events, done = os.open(pipe, os.O_RDWR | os.O_NONBLOCK), threading.Event()
            stack.callback(os.close, events)
            if self.is_tty and self._keyboard is not None:
                stack.enter_context(_key_by_key(self._keyboard))
            sender = threading.Thread(target=self._send, args=(events, done), daemon=True)
            sender.start()
            stack.callback(sender.join)
            stack.callback(done.set)
            yield
        if self._mid_line:
            self.show(b"\n")

    def _send(self, events: int, done: threading.Event) -> None:
        for event in self._events(done):
            while not select.select([], [events], [], POLL_S)[1]:
                if done.is_set():
                    return
            os.write(events, f"{event}\n".encode())

    def _events(self, done: threading.Event) -> Iterator[str]:
        size = None
        with contextlib.suppress(OSError):  # the terminal has gone
            while self._keyboard is not None and not done.is_set():
                if self.is_tty and size != (now := os.get_terminal_size(self._keyboard)):
                    size = now
                    yield f"size {now.lines} {now.columns}"
                if select.select([self._keyboard], [], [], POLL_S)[0]:
                    if not (keys := os.read(self._keyboard, KEYS_PER_EVENT)):
                        break
                    yield f"keys {keys.hex()}"
        if not done.is_set():
            yield "end"


def _standard_input() -> int | None:
    """None if there is none, or if reading it would suspend this process, as it does a shell's background job."""
    try:
        descriptor = sys.stdin.fileno()
    except (AttributeError, OSError, ValueError):
        return None
    with contextlib.suppress(OSError):  # it is not the controlling terminal
        if os.tcgetpgrp(descriptor) != os.getpgrp():
            return None
    return descriptor


@contextlib.contextmanager
def _key_by_key(terminal: int) -> Iterator[None]:
    """Leave echo, line editing and signal keys to the job's own terminal. Output is processed as before."""
    before, modes = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    modes[0] &= ~(termios.ICRNL | termios.IXON)
    modes[3] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
    termios.tcsetattr(terminal, termios.TCSADRAIN, modes)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(terminal, termios.TCSADRAIN, before)
