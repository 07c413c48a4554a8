"""Start a native RPC server that never opens its port.

The Traffic Manager binds every interface, has no authentication and no option to stop it. Its port only
serves other processes, which we never have. So we build it on a thread whose seccomp filter turns `bind` and
`listen` into successes that do nothing. The threads that it starts inherit the filter; no other thread does.
"""

from __future__ import annotations

import ctypes
import errno
import os
import platform
import struct
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, TypeVar

from routekit.errors import InputError

T = TypeVar("T")

# x86-64 system calls, and the errno that each gives without running. "Try again" parks the acceptor for good.
_BIND, _LISTEN, _ACCEPT, _ACCEPT4 = 49, 50, 43, 288
_ANSWERS = {_BIND: 0, _LISTEN: 0, _ACCEPT: errno.EAGAIN, _ACCEPT4: errno.EAGAIN}

_INSTRUCTION = struct.Struct("HBBI")  # struct sock_filter: code, jump if true, jump if false, operand
_LOAD_CALL_NUMBER, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_SECCOMP_RET_ERRNO, _SECCOMP_RET_ALLOW = 0x00050000, 0x7FFF0000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def without_listening(build: Callable[[], T]) -> T:
    """Call `build` on a thread that cannot listen. Raises InputError first if that cannot be arranged."""

    def filtered() -> T:
        _filter_this_thread()
        return build()

    with ThreadPoolExecutor(max_workers=1) as thread:
        return thread.submit(filtered).result()


def _filter_this_thread() -> None:
    if platform.machine() != "x86_64":
        raise _refusal(f"no filter for {platform.machine()}")
    steps = [(_LOAD_CALL_NUMBER, 0, 0, 0)]
    for call, answer in _ANSWERS.items():
        steps += [(_JUMP_IF_EQUAL, 0, 1, call), (_RETURN, 0, 0, _SECCOMP_RET_ERRNO | answer)]
    steps.append((_RETURN, 0, 0, _SECCOMP_RET_ALLOW))
    program = _Program(len(steps), b"".join(_INSTRUCTION.pack(*step) for step in steps))
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))


def _prctl(option: int, first: int, second: int = 0) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))) != 0:
        raise _refusal(f"seccomp: {os.strerror(ctypes.get_errno())}")


def _refusal(cause: str) -> InputError:
    return InputError(
        f"cannot keep the Traffic Manager off this host's network ({cause}); "
        "allow user namespaces, or use the docker runtime"
    )
