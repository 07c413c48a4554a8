"""`python -IS terminal_job.py PIPE pty|plain COMMAND...` runs a job whose standard input is what the user types.

A terminal cannot be handed into a container, so the job gets a pseudo-terminal of its own there. Its output is this
program's. The host writes a line to PIPE for each event: `keys HEX`, `size ROWS COLUMNS` or `end`. With `plain`, the
user has no terminal either, and the job reads from an ordinary pipe.
It is copied into containers, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import struct
import subprocess
import sys
import termios
import threading
from typing import BinaryIO

QUIT_KEY = b"\x1c"  # Ctrl-\, which ends even a job that is stuck in native code
INTERRUPTED = 128 + signal.SIGINT
LAST_OUTPUT_S = 1.0  # a child that the job left behind may keep the terminal open


def start_on_terminal(command: list[str]) -> tuple[subprocess.Popen[bytes], int]:
    """The job, and our end of its terminal."""
    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.ONLCR  # the user's terminal adds the carriage returns, and the log needs none
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    job = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    return job, ours


def copy_output(terminal: int) -> None:
    with contextlib.suppress(OSError):  # EIO, once the job has closed its end
        while data := os.read(terminal, 1 << 16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


def copy_input(events: BinaryIO, keyboard: int, job: int) -> None:
    on_terminal = os.isatty(keyboard)
    with contextlib.suppress(OSError):
        for event, *values in map(bytes.split, events):
            keys = bytes.fromhex(values[0].decode()) if event == b"keys" else b""
            if on_terminal and (event == b"end" or QUIT_KEY in keys):
                os.killpg(job, signal.SIGKILL)
                os._exit(INTERRUPTED)
            elif event == b"end":
                os.close(keyboard)
            elif event == b"size":
                fcntl.ioctl(keyboard, termios.TIOCSWINSZ, struct.pack("HH4x", *map(int, values)))
            while keys:
                keys = keys[os.write(keyboard, keys) :]


def main() -> None:
    pipe, mode, *command = sys.argv[1:]
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell starts its background jobs deaf to Ctrl-C
    output = None
    if mode == "pty":
        job, keyboard = start_on_terminal(command)
        output = threading.Thread(target=copy_output, args=(keyboard,), daemon=True)
        output.start()
    else:
        theirs, keyboard = os.pipe()
        job = subprocess.Popen(command, stdin=theirs)
    events = os.fdopen(os.open(pipe, os.O_RDWR), "rb")
    threading.Thread(target=copy_input, args=(events, keyboard, job.pid), daemon=True).start()
    status = job.wait()
    if output:
        output.join(LAST_OUTPUT_S)
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
