"""Lets one process see each path that another and its children open, through seccomp's user notification.

It needs no privilege and no compiler, and it sees native code. Each call waits until it has been answered.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import platform
import re
import struct
from typing import Callable

WRITES = os.O_WRONLY  # the flags that stand for a link or a removal
RENAMES = os.O_WRONLY | os.O_DIRECTORY  # what arrives may be a whole tree
MAKES_FOLDER = os.O_CREAT | os.O_DIRECTORY

# By x86-64 system call: the argument with the folder's descriptor, the one with the path, and open's flags.
_CALLS: dict[int, tuple[int | None, int, int | None]] = {
    2: (None, 0, None),  # open; its flags follow its path
    257: (0, 1, None),  # openat
    437: (0, 1, None),  # openat2
    59: (None, 0, os.O_RDONLY),  # execve
    85: (None, 0, WRITES),  # creat
    82: (None, 1, RENAMES),  # rename
    264: (2, 3, RENAMES),  # renameat
    316: (2, 3, RENAMES),  # renameat2
    86: (None, 1, WRITES),  # link
    265: (2, 3, WRITES),  # linkat
    88: (None, 1, WRITES),  # symlink
    266: (1, 2, WRITES),  # symlinkat
    87: (None, 0, WRITES),  # unlink
    263: (0, 1, WRITES),  # unlinkat
    84: (None, 0, WRITES),  # rmdir
    83: (None, 0, MAKES_FOLDER),  # mkdir
    258: (0, 1, MAKES_FOLDER),  # mkdirat
}
_SECCOMP, _EXECVE, _OPENAT2, _AT_FDCWD, _PATH_MAX = 317, 59, 437, -100, 4096
_PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER = 38, 1
_SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_X86_64, _NOTIFY, _ALLOW = 0xC000003E, 0x7FC00000, 0x7FFF0000
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")  # id, thread, flags, call, architecture, address, arguments
_RESPONSE = struct.Struct("QqiI")  # id, value, error, flags
_FIRST_KERNEL = (5, 5)  # from which a call can be let through

libc = ctypes.CDLL(None, use_errno=True)


def prctl(option: int, value: int) -> None:
    libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def report_own_calls() -> int | None:
    """Make the file-opening calls of this thread and its descendants wait for an answer on the returned descriptor.

    None if the kernel or the processor does not allow that.
    """
    kernel = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if platform.machine() != "x86_64" or kernel < _FIRST_KERNEL:
        return None
    steps = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 0, len(_CALLS) + 1, _X86_64), (_LOAD, 0, 0, 0)]
    steps += [(_JUMP_IF_EQUAL, len(_CALLS) - index, 0, call) for index, call in enumerate(_CALLS)]
    steps += [(_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    for newer in (_WAIT_KILLABLE, 0):  # from Linux 5.19, a signal need not interrupt a waiting call
        numbers = map(ctypes.c_long, (_SECCOMP, _SET_MODE_FILTER, _NEW_LISTENER | _SPEC_ALLOW | newer))
        if (listener := libc.syscall(*numbers, program)) >= 0:
            return int(listener)
    return None


def may_inspect(pid: int) -> bool:
    """Whether this process may read that one's memory. Some hosts forbid it even for a child."""
    try:
        os.close(os.open(f"/proc/{pid}/mem", os.O_RDONLY))
    except OSError:
        return False
    return True


def answer_call(listener: int, on_open: Callable[[str, int, int], int]) -> None:
    """Take one call. `on_open` gets its absolute path, flags and thread, and gives an errno, or 0 to let it run."""
    notification = bytearray(_NOTIFICATION.size)
    try:
        fcntl.ioctl(listener, _RECEIVE, notification)
    except (FileNotFoundError, InterruptedError):  # a signal has ended the call
        return
    identifier, thread, _, call, _, _, *arguments = _NOTIFICATION.unpack(notification)
    try:
        path, flags = _decode(thread, call, arguments)
    except (OSError, OverflowError):  # the call is malformed and will fail, or its process has gone
        path, flags = "", 0
    error = on_open(path, flags, thread) if path else 0
    with contextlib.suppress(FileNotFoundError):
        fcntl.ioctl(listener, _SEND, _RESPONSE.pack(identifier, 0, -error, 0 if error else _CONTINUE))


def _decode(thread: int, call: int, arguments: list[int]) -> tuple[str, int]:
    folder_at, path_at, flags = _CALLS[call]
    memory = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    try:
        path = os.fsdecode(os.pread(memory, _PATH_MAX, arguments[path_at]).partition(b"\0")[0])
        if flags is None:
            flags = arguments[path_at + 1]
            if call == _OPENAT2:  # it takes a structure that begins with them
                flags = int.from_bytes(os.pread(memory, 8, flags), "little")
    finally:
        os.close(memory)
    if path and not path.startswith("/"):
        folder = _AT_FDCWD if folder_at is None else ctypes.c_int(arguments[folder_at]).value
        link = "cwd" if folder == _AT_FDCWD else f"fd/{folder}"
        path = f"{os.readlink(f'/proc/{thread}/{link}')}/{path}"
    if call == _EXECVE and not os.access(path, os.X_OK):  # a search along PATH
        return "", 0
    return path, flags & 0xFFFFFFFF
